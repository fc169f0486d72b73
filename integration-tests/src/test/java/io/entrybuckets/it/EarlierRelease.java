package io.entrybuckets.it;

import io.entrybuckets.testkit.Built;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/**
 * A NAR to upgrade from: the baseline's, if {@code bin/check-api} has built it as it does in CI, or else the present
 * one. Either gets a version of its own, since commits between two releases share theirs.
 */
final class EarlierRelease {
    static final String VERSION = "0.0.1-earlier";

    private EarlierRelease() {}

    static Path nar(Path directory) throws IOException {
        Path copy = Files.copy(original(), directory.resolve("earlier.nar"));
        try (FileSystem nar = FileSystems.newFileSystem(copy)) {
            Path release = nar.getPath("io/entrybuckets/proto/internal/release.txt");
            Files.writeString(release, VERSION, StandardOpenOption.TRUNCATE_EXISTING);
        }
        return copy;
    }

    private static Path original() throws IOException {
        String commit = Files.readString(Path.of("../packaging/baseline")).strip();
        Path built = Path.of("../.run/baseline", commit, "protocols");
        if (!Files.isDirectory(built)) {
            return Built.nar();
        }
        try (Stream<Path> nars = Files.list(built)) {
            return nars.findAny().orElseThrow();
        }
    }
}
