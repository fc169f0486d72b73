<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.entrybuckets</groupId>
    <artifactId>entry-buckets</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>entry-buckets-integration-tests</artifactId>
  <description>Tests against stock brokers that load the built NAR, and the simulation.</description>

  <dependencies>
    <dependency>
      <groupId>io.entrybuckets</groupId>
      <artifactId>entry-buckets-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.entrybuckets</groupId>
      <artifactId>entry-buckets-broker-extension</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
