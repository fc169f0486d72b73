package io.entrybuckets.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the Maven build leaves for child JVMs. */
public final class Built {
    private Built() {}

    /** The jars of a stock broker. None is ours. */
    public static String brokerClassPath() throws IOException {
        return resource("broker-class-path.txt").strip();
    }

    public static Path nar() throws IOException {
        Path nar = Path.of(resource("nar-path.txt").strip());
        if (!Files.isRegularFile(nar)) {
            throw new IOException(nar + " is missing. Run bin/build, or Maven's package phase on broker-extension.");
        }
        return nar;
    }

    static String resource(String name) throws IOException {
        try (InputStream in = Built.class.getResourceAsStream(name)) {
            if (in == null) {
                throw new IOException("The resource " + name + " is missing. Run bin/build.");
            }
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
