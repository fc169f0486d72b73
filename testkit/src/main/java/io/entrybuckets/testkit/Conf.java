package io.entrybuckets.testkit;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;

/** The configuration files of child JVMs. */
final class Conf {
    private Conf() {}

    static void write(Path file, Map<String, String> settings) throws IOException {
        Properties properties = new Properties();
        properties.putAll(settings);
        try (OutputStream out = Files.newOutputStream(file)) {
            properties.store(out, null);
        }
    }

    /** A bookie for a developer's machine: on loopback, on a disk that may be nearly full, and with no fsync. */
    static Map<String, String> bookie() throws IOException {
        return Map.of(
                "advertisedAddress", Loopback.HOST,
                "allowLoopback", "true",
                "listeningInterface", Loopback.interfaceName(),
                "journalSyncData", "false",
                "diskUsageThreshold", "0.999",
                "diskUsageWarnThreshold", "0.998",
                "diskUsageLwmThreshold", "0.998");
    }
}
