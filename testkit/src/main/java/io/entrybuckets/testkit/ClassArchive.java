package io.entrybuckets.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.Optional;

/**
 * Pulsar's classes, parsed and verified once for all the children of a test run, which then start in half the time.
 * The NAR's classes are not among them. It is used only if {@code -Dtestkit.archives} names a directory.
 */
final class ClassArchive {
    private static final String DIRECTORY = System.getProperty("testkit.archives", "");

    private final Path file;

    /** The JVM itself checks that an archive fits its class path, and does without one that does not. */
    ClassArchive(Jdk jdk, String classPath) {
        file = Path.of(DIRECTORY, Integer.toHexString(Objects.hash(jdk, Runtime.version(), classPath)) + ".jsa")
                .toAbsolutePath();
    }

    Optional<String> jvmOption() {
        return Optional.of(file).filter(Files::exists).map(found -> "-XX:SharedArchiveFile=" + found);
    }

    /** Makes it, unless it is there, from what a running child has loaded. */
    void makeFrom(Child child) throws Exception {
        if (!DIRECTORY.isEmpty() && !Files.exists(file)) {
            Files.createDirectories(Path.of(DIRECTORY));
            // Relative to the child's directory, whose path may have a space.
            String draft = "classes.jsa";
            child.jcmd("VM.cds", "static_dump", draft);
            Files.move(child.directory().resolve(draft), file, StandardCopyOption.REPLACE_EXISTING);
        }
    }
}
