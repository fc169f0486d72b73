<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of the tool that bin/fuzz runs. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.entrybuckets</groupId>
  <artifactId>jazzer-class-path</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
    </dependency>
  </dependencies>
</project>
