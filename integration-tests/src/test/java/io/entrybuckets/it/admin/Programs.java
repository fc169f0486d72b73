package io.entrybuckets.it.admin;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Finds the programs that some tests need beside Java. */
final class Programs {
    private Programs() {}

    /** Returns a program on the PATH, or skips the test. */
    static Path require(String name, String debianPackage) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> Assumptions.abort(name + " is not on the PATH: install the package " + debianPackage));
    }
}
