package io.entrybuckets.it;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.TimeUnit;

/** Apache Pulsar's own Python client, from conda-forge. */
public final class Python {
    private static final Path ENVIRONMENT = Path.of("target", "python").toAbsolutePath();

    private Python() {}

    /** Returns the interpreter, and installs it first if need be. Skips the test if that cannot be done. */
    public static String interpreter() throws Exception {
        Path python = ENVIRONMENT.resolve("bin/python");
        Path log = Files.createDirectories(Path.of("target", "logs")).resolve("micromamba.log");
        // Another JVM of the tests may be installing it.
        try (FileChannel lock = FileChannel.open(
                Path.of("target", "python.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            lock.lock();
            if (!Files.exists(python)) {
                String create =
                        "micromamba create --yes --override-channels --channel conda-forge --prefix \"$0\" pulsar-client";
                Process installing = new ProcessBuilder("sh", "-c", create, ENVIRONMENT.toString())
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start();
                boolean installed = installing.waitFor(5, TimeUnit.MINUTES) && installing.exitValue() == 0;
                installing.destroy();
                assumeTrue(installed, "It needs micromamba on the PATH, and conda-forge's pulsar-client. See " + log);
            }
        }
        return python.toString();
    }
}
