<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.horolog</groupId>
  <artifactId>horolog</artifactId>
  <version>0.1.0</version>
  <description>A client and a worker for the Horolog scheduler</description>
  <licenses>
    <license><name>Apache-2.0</name></license>
  </licenses>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- Each pair must match: the library, and the program that generates code for it. -->
    <protobuf.version>3.21.12</protobuf.version>
    <protoc>protoc</protoc>
    <grpc.version>1.41.3</grpc.version>
    <grpc.plugin>/usr/bin/grpc_java_plugin</grpc.plugin>
    <generated>${project.build.directory}/generated-sources/proto</generated>
  </properties>

  <dependencies>
    <dependency><groupId>com.google.protobuf</groupId><artifactId>protobuf-java</artifactId><version>${protobuf.version}</version></dependency>
    <dependency><groupId>io.grpc</groupId><artifactId>grpc-protobuf</artifactId><version>${grpc.version}</version></dependency>
    <dependency><groupId>io.grpc</groupId><artifactId>grpc-stub</artifactId><version>${grpc.version}</version></dependency>
    <dependency><groupId>io.grpc</groupId><artifactId>grpc-netty</artifactId><version>${grpc.version}</version><scope>runtime</scope></dependency>
    <dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2.10</version></dependency>
    <dependency><groupId>org.apache.geronimo.specs</groupId><artifactId>geronimo-annotation_1.3_spec</artifactId><version>1.3</version><scope>provided</scope></dependency>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>
    <dependency><groupId>org.springframework</groupId><artifactId>spring-context</artifactId><version>4.3.30.RELEASE</version><scope>test</scope></dependency>
    <dependency><groupId>cglib</groupId><artifactId>cglib</artifactId><version>3.3.0</version><scope>test</scope></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <id>generate</id>
            <phase>generate-sources</phase>
            <goals><goal>exec</goal></goals>
            <configuration>
              <executable>${protoc}</executable>
              <workingDirectory>${generated}</workingDirectory>
              <sourceRoot>${generated}</sourceRoot>
              <arguments>
                <argument>--proto_path=${project.basedir}/../../proto</argument>
                <argument>--plugin=protoc-gen-grpc=${grpc.plugin}</argument>
                <argument>--java_out=.</argument>
                <argument>--grpc_out=.</argument>
                <argument>horolog/v1/admin.proto</argument>
                <argument>horolog/v1/definitions.proto</argument>
                <argument>horolog/v1/execution.proto</argument>
                <argument>horolog/v1/scheduler.proto</argument>
                <argument>horolog/v1/worker.proto</argument>
              </arguments>
            </configuration>
          </execution>
          <execution>
            <!-- The tests need a node, so tests/conformance runs them, with this class path. -->
            <id>classpath</id>
            <goals><goal>exec</goal></goals>
            <configuration>
              <executable>echo</executable>
              <classpathScope>test</classpathScope>
              <arguments><classpath/></arguments>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.10.1</version>
        <configuration>
          <showWarnings>true</showWarnings>
          <compilerArgs><arg>-Xlint:all</arg><arg>-Werror</arg></compilerArgs>
        </configuration>
      </plugin>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
      <plugin><artifactId>maven-jar-plugin</artifactId><version>3.3.0</version></plugin>
    </plugins>
  </build>
</project>
