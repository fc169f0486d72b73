package io.entrybuckets.admin.internal.quorum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.entrybuckets.admin.internal.Main;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.WriterSlot;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class QuorumConfTest {
    private static final String CLEAN = QuorumConf.EXAMPLE;

    @TempDir
    Path directory;

    private QuorumConf read(String text) throws Exception {
        return QuorumConf.read(Files.writeString(directory.resolve("quorum.conf"), text));
    }

    /** All of it but the line numbers. */
    private static List<Object> meaning(QuorumConf conf) {
        Map<String, String> clusters = new TreeMap<>();
        conf.quorum()
                .sources()
                .forEach((name, cluster) -> clusters.put(name, cluster.url().value() + " " + cluster.topic()));
        return List.of(conf.quorum().threshold(), conf.subscription(), conf.checkpoint(), clusters);
    }

    @Test
    void exampleMeansWhatItSays() throws Exception {
        assertThat(meaning(read(CLEAN + "cluster.south.topic = other\n")))
                .containsExactly(
                        2,
                        "audit",
                        Optional.of(new CheckpointFile(directory.resolve("audit.checkpoint"))),
                        Map.of(
                                "east", "pulsar://east.example.com:6650 topic://public/default/orders",
                                "west", "pulsar://west.example.com:6650 topic://public/default/orders",
                                "south", "pulsar://south.example.com:6650 topic://public/default/other"));
    }

    static Stream<String> variants() {
        return Stream.of(
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                "\uFEFF" + CLEAN,
                "\uFEFF# The audit.\n\n  ; Three clusters.\n" + CLEAN.replace("\n", "  # why\n\n"),
                CLEAN.replace(" = ", "=").strip(),
                CLEAN.replace(" = ", "\t=\u00a0 ").replace("\n", " \t\n  "),
                CLEAN.replace(":6650", ":6650/"),
                CLEAN.replace("threshold", "THRESHOLD")
                        .replace("cluster.east.url = pulsar", "Cluster.East.URL = Pulsar"),
                CLEAN.replace("= audit\n", "= \"audit\"\n").replace("topic://public/default/", ""),
                CLEAN + "cluster.east.authPlugin =\n");
    }

    @ParameterizedTest
    @MethodSource("variants")
    void fileAsPeopleSaveItReadsTheSame(String text) throws Exception {
        assertThat(meaning(read(text))).isEqualTo(meaning(read(CLEAN)));
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(CLEAN.replace("= 2", "= 4"), 1, "N = 2F + C + 1"),
                arguments(CLEAN.replace("= 2", "= 0"), 1, "N = 2F + C + 1"),
                arguments(CLEAN.replaceAll("cluster.*", ""), 1, "no sources"),
                arguments(CLEAN.replace("= 2", "= two"), 1, "'two'"),
                arguments(CLEAN.replace("threshold", "treshold"), 1, "no setting 'treshold'"),
                arguments(CLEAN.replace("topic://", "persistent://"), 2, "scalable topic"),
                arguments(CLEAN.replace("subscription =", "subscription:"), 3, "name = value"),
                arguments(CLEAN.replace("audit.checkpoint", "nowhere/audit"), 4, "directory that exists"),
                arguments(CLEAN.replace("pulsar://west", "http://west"), 6, "pulsar://HOST:6650"),
                arguments(CLEAN.replace("south.example.com:6650", "east.example.com/"), 7, "vote twice"),
                arguments(CLEAN + "threshold = 3", 8, "also set on line 1"),
                arguments(CLEAN + "cluster.north.topic = orders", 8, "no address"),
                arguments(CLEAN + "cluster.east.authParams = token:secret", 8, "no plugin"),
                arguments(CLEAN + "cluster.east.tlsTrustCertsFilePath = ca.pem", 8, "pulsar+ssl://"),
                arguments(CLEAN + "\r\nstallSeconds = 10s", 9, "whole number"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void mistakeNamesItsLine(String text, int line, String words) {
        assertThatThrownBy(() -> read(text))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("quorum.conf, line " + line + ": ")
                .hasMessageContaining(words)
                .hasMessageNotContaining("secret");
    }

    @Test
    void helpShowsTheFileAndNoneOfTheAdminFlags() {
        StringWriter out = new StringWriter();
        Main.commandLine(Map.of()).setOut(new PrintWriter(out)).execute("quorum-read", "--help");
        assertThat(out.toString())
                .contains("--config=FILE", "threshold = 2")
                .doesNotContain("--admin-url", "client.conf");
    }

    @Test
    void eventIsOneLineOfAsciiWhateverAClusterSays() {
        assertThat(QuorumLines.of(new QuorumEvent.Unreachable<>("a", new IOException("\u001b[2J\n\u007f\u202e"))))
                .isEqualTo("{\"event\":\"unreachable\",\"cluster\":\"a\","
                        + "\"cause\":\"java.io.IOException: \\u001B[2J\\n\\u007f\\u202E\"}");
        assertThat(QuorumLines.of(new QuorumEvent.Gap<>(new WriterSlot("w", 255, 3), 4, 5, Set.of("a"), false)))
                .isEqualTo("{\"event\":\"gap\",\"slot\":\"w/ff/3\",\"fromOffset\":4,\"toOffset\":5,"
                        + "\"heldBy\":[\"a\"],\"atStart\":false}");
    }
}
