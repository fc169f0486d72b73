package io.entrybuckets.testkit;

import java.nio.file.Path;

/** A Java installation to run a child JVM on. */
record Jdk(Path home, int feature) {
    static final Jdk CURRENT =
            new Jdk(Path.of(System.getProperty("java.home")), Runtime.version().feature());

    /** Java 17, if the scripts have found one, or else the current one. */
    static Jdk oldestSupported() {
        String home = System.getenv().getOrDefault("JAVA17_HOME", "");
        return home.isEmpty() ? CURRENT : new Jdk(Path.of(home), 17);
    }

    String tool(String name) {
        return home.resolve("bin").resolve(name).toString();
    }
}
