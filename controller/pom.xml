<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.entrybuckets</groupId>
    <artifactId>entry-buckets</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>entry-buckets-controller</artifactId>
  <description>Decides which member of a group should own which hash ranges.</description>

  <dependencies>
    <dependency>
      <groupId>io.entrybuckets</groupId>
      <artifactId>entry-buckets-proto</artifactId>
    </dependency>
  </dependencies>
</project>
