package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The stock clients and the sources in {@code clients/}, which this module is not built with. */
final class Programs {
    private Programs() {}

    /** Returns the jars of a profile in {@code clients/pom.xml}. */
    static String jarsOf(String profile) throws IOException {
        Path list = Path.of("../.run/clients", profile + ".txt");
        assertThat(list).as("bin/test --all writes it").exists();
        return Files.readString(list).strip();
    }

    /** Returns the directory of the classes. */
    static Path compile(String name, String classPath) throws IOException {
        Path classes =
                Files.createDirectories(Path.of("target", "programs", name)).toAbsolutePath();
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        errors,
                        errors,
                        "-proc:none",
                        "--release",
                        "17",
                        "-cp",
                        classPath,
                        "-d",
                        classes.toString(),
                        "clients/" + name + ".java");
        assertThat(status).as(errors.toString(UTF_8)).isZero();
        return classes;
    }

    /** Returns the start of a command line. */
    static List<String> java(Object... classPath) {
        return new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx768m",
                "--add-opens=java.base/sun.net=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "--add-opens=java.base/java.io=ALL-UNNAMED",
                "-Djava.net.preferIPv4Stack=true",
                "-cp",
                Stream.of(classPath).map(Object::toString).collect(Collectors.joining(File.pathSeparator))));
    }
}
