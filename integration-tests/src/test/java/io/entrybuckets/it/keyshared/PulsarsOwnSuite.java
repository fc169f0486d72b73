package io.entrybuckets.it.keyshared;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Built;
import java.io.File;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * Pulsar's own {@code KeySharedSubscriptionTest}, against brokers with the NAR. Its cases go by sleeps, so they run in several JVMs,
 * and the build runs nothing else beside them.
 */
class PulsarsOwnSuite {
    private static final int SHARES = 4;
    private static final int CASES = 52;

    /** With the reason why each cannot pass. */
    private static final Map<String, String> INTERNAL = Map.of(
            "testOrderingWhenAddingConsumers",
            "It waits for the stock consumer's map of pending acknowledgements to fill.");

    /** These end on STICKY ranges or a topic that is not persistent, which stay on stock, or leave no subscription to look at. */
    private static final Pattern NOT_OURS = Pattern.compile(
            "non-persistent|Exclusive|StickyRange|StickyKeyRanges|HashRangeConflict|SelectorChanged|DisableKeyShared|RecentJoinedPos");

    @Test
    void keySharedSubscriptionTestPassesOnOurDispatcher() throws Exception {
        String jars = Built.brokerClassPath() + File.pathSeparator + Programs.jarsOf("pulsar-tests");
        Path base = Programs.compile("MockedPulsarServiceBaseTest", jars);
        Map<Process, Path> logs = new LinkedHashMap<>();
        List<String> cases = new ArrayList<>();
        try {
            for (int share = 0; share < SHARES; share++) {
                Path directory =
                        Files.createTempDirectory(Files.createDirectories(Path.of("target", "logs")), "pulsars-own-");
                Files.copy(
                        Built.nar(),
                        Files.createDirectory(directory.resolve("protocols")).resolve("entry-buckets.nar"));
                List<String> line = Programs.java(base, jars);
                line.addAll(List.of(
                        "-Dloopback="
                                + NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress())
                                        .getName(),
                        "org.apache.pulsar.broker.auth.MockedPulsarServiceBaseTest",
                        "org.apache.pulsar.client.api.KeySharedSubscriptionTest",
                        "" + share,
                        "" + SHARES));
                Path log = directory.resolve("out.log");
                logs.put(
                        new ProcessBuilder(line)
                                .directory(directory.toFile())
                                .redirectErrorStream(true)
                                .redirectOutput(log.toFile())
                                .start(),
                        log);
            }
            for (Map.Entry<Process, Path> log : logs.entrySet()) {
                assertThat(log.getKey().waitFor(8, TimeUnit.MINUTES))
                        .as("%s ends", log.getValue())
                        .isTrue();
                Files.readAllLines(log.getValue(), StandardCharsets.ISO_8859_1).stream()
                        .filter(line -> line.startsWith("CASE "))
                        .forEach(cases::add);
            }
        } finally {
            logs.keySet().forEach(Process::destroyForcibly);
        }

        assertThat(cases)
                .filteredOn(line -> !INTERNAL.containsKey(line.split(" ", 3)[1]))
                .as("see %s", logs.values())
                .allMatch(line -> line.contains(" passes "));
        assertThat(cases)
                .hasSize(CASES)
                .filteredOn(line -> !NOT_OURS.matcher(line).find())
                .allMatch(line -> line.contains(" [BucketDispatcher] "));
    }
}
