<?xml version="1.0" encoding="UTF-8"?>
<!-- An application that knows nothing of this checkout. bin/check-install builds it, and gives it the properties. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>application</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.entrybuckets</groupId>
      <artifactId>entry-buckets-client-v5</artifactId>
      <version>${release}</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>from-archive</id>
      <activation>
        <property>
          <name>archive</name>
        </property>
      </activation>
      <repositories>
        <repository>
          <id>entry-buckets</id>
          <url>file://${archive}/maven</url>
        </repository>
      </repositories>
    </profile>
  </profiles>
</project>
