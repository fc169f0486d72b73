package io.entrybuckets.it.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Deployment;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** A real Prometheus on loopback, which scrapes a deployment's brokers and runs the shipped rules. */
final class Prometheus implements AutoCloseable {
    static final Path RULES =
            Path.of("../conf/entry-buckets-alerts.yml").toAbsolutePath().normalize();

    private static final Pattern LISTENING = Pattern.compile("msg=\"Listening on\" address=(\\S+)");
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Process process;
    private final Path log;

    Prometheus(Deployment pulsar, Path directory) throws IOException {
        String program = Programs.require("prometheus", "prometheus").toString();
        Path conf = Files.writeString(directory.resolve("prometheus.yml"), """
                global: {scrape_interval: 3s, evaluation_interval: 3s}
                rule_files: [%s]
                scrape_configs:
                  - job_name: pulsar
                    metrics_path: /metrics/
                    static_configs: [{targets: [%s]}]
                """.formatted(
                        JSON.writeValueAsString(RULES.toString()),
                        pulsar.brokers().stream().map(Broker::id).collect(joining("\", \"", "\"", "\""))));
        log = pulsar.directory().resolve("prometheus.log");
        process = new ProcessBuilder(
                        program,
                        "--config.file=" + conf,
                        "--storage.tsdb.path=" + directory.resolve("data"),
                        "--web.listen-address=127.0.0.1:0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Runs promtool, and fails with what it said unless it is content. */
    static void promtool(String input, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(Programs.require("promtool", "prometheus").toString()));
        command.addAll(List.of(arguments));
        Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (OutputStream in = tool.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String said = new String(tool.getInputStream().readAllBytes(), UTF_8);
        assertThat(tool.waitFor()).as(said).isZero();
    }

    /** Waits until a query has a result, and returns its first series. */
    JsonNode awaitSeries(String query) {
        return await(query)
                .atMost(Duration.ofSeconds(90))
                .ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> ask(query), Optional::isPresent)
                .orElseThrow();
    }

    private Optional<JsonNode> ask(String query) throws IOException {
        var listening = LISTENING.matcher(Files.readString(log));
        if (!listening.find()) {
            return Optional.empty();
        }
        URI uri = URI.create("http://" + listening.group(1) + "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
        try (var answer = uri.toURL().openStream()) {
            return Optional.ofNullable(JSON.readTree(answer).at("/data/result").get(0));
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
