<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.entrybuckets</groupId>
    <artifactId>entry-buckets</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>entry-buckets-proto</artifactId>
  <description>The wire messages and the vocabulary that broker and client share.</description>

  <properties>
    <unpublished>false</unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-buffer</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.pulsar</groupId>
      <artifactId>pulsar-client-original</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
    <plugins>
      <!-- The generator that Pulsar itself uses: its output needs no protobuf runtime, so nothing can clash with the broker's. -->
      <plugin>
        <groupId>io.streamnative.lightproto</groupId>
        <artifactId>lightproto-maven-plugin</artifactId>
        <version>0.7.3</version>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
