<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.cannonade</groupId>
    <artifactId>cannonade-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>cannonade-openblas</artifactId>
  <description>Bytedeco's build of OpenBLAS, unchanged, under a name of its own.</description>

  <!--
    A class path holds one version of org.bytedeco:openblas. ND4J crashes on any but its own, 0.3.19, and that one
    solves triangular systems wrongly on AVX-512. So Cannonade's travels inside this jar.
  -->
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <artifact>org.bytedeco:openblas:0.3.31-1.5.13:jar:linux-x86_64</artifact>
              <outputDirectory>${project.build.outputDirectory}/cannonade-natives</outputDirectory>
              <stripVersion>true</stripVersion>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <compress>false</compress>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
