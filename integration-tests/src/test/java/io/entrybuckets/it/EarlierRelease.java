package io.entrybuckets.it;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/**
 * The last release, to upgrade from. {@code bin/test --all} builds it, so a test that uses it is tagged {@code slow}.
 * Every method fails if it has not been built.
 */
public final class EarlierRelease {
    public static final String VERSION = "0.0.1-earlier";

    private EarlierRelease() {}

    /** Copies its NAR into a directory, with {@link #VERSION}, since commits between two releases share theirs. */
    public static Path nar(Path directory) throws IOException {
        Path copy = Files.copy(filesIn("protocols").get(0), directory.resolve("earlier.nar"));
        try (FileSystem nar = FileSystems.newFileSystem(copy)) {
            Path release = nar.getPath("io/entrybuckets/proto/internal/release.txt");
            Files.writeString(release, VERSION, StandardOpenOption.TRUNCATE_EXISTING);
        }
        return copy;
    }

    /** Returns its client libraries, without Pulsar's. Put them first on the class path of a child JVM. */
    public static List<Path> clientJars() throws IOException {
        return filesIn("client");
    }

    private static List<Path> filesIn(String part) throws IOException {
        String commit = Files.readString(Path.of("../packaging/baseline")).strip();
        Path directory =
                Path.of("../.run/baseline", commit, part).toAbsolutePath().normalize();
        if (!Files.isDirectory(directory)) {
            throw new IllegalStateException("The last release is not in " + directory + ": run bin/build-baseline.");
        }
        try (Stream<Path> files = Files.list(directory)) {
            return files.sorted().toList();
        }
    }
}
