package io.entrybuckets.admin.internal.quorum;

import io.entrybuckets.admin.internal.quorum.ConfLines.Line;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.quorum.Quorum;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The file that {@code quorum-read} takes. */
record QuorumConf(
        Quorum<QuorumCluster> quorum,
        String subscription,
        Optional<CheckpointFile> checkpoint,
        Optional<Integer> memoryMegabytes,
        Optional<Integer> stallSeconds,
        Optional<Integer> giveUpSeconds) {

    static final String EXAMPLE = """
            threshold = 2
            topic = topic://public/default/orders
            subscription = audit
            checkpoint = audit.checkpoint
            cluster.east.url = pulsar://east.example.com:6650
            cluster.west.url = pulsar://west.example.com:6650
            cluster.south.url = pulsar://south.example.com:6650
            """;

    private static final List<String> SETTINGS = List.of(
            "threshold", "topic", "subscription", "checkpoint", "memoryMegabytes", "stallSeconds", "giveUpSeconds");
    private static final Pattern OF_CLUSTER =
            Pattern.compile("(?i)cluster\\.([\\w-]+)\\.(" + String.join("|", QuorumCluster.SETTINGS) + ")");

    static QuorumConf read(Path file) throws Failure {
        ConfLines lines = ConfLines.read(file);
        Map<String, Line> clusters = clusterNames(lines);
        Line threshold = required(lines, "threshold");
        String subscription = required(lines, "subscription").value();
        return new QuorumConf(
                quorum(threshold, clusters(lines, clusters)),
                subscription,
                checkpoint(lines.take("checkpoint")),
                count(lines.take("memoryMegabytes")),
                count(lines.take("stallSeconds")),
                count(lines.take("giveUpSeconds")));
    }

    /** Each cluster's first line. It refuses unknown settings first, since a misspelt one would show as missing. */
    private static Map<String, Line> clusterNames(ConfLines lines) throws Failure {
        Map<String, Line> names = new LinkedHashMap<>();
        for (Line line : lines.untaken()) {
            Matcher ofCluster = OF_CLUSTER.matcher(line.name());
            if (ofCluster.matches()) {
                names.putIfAbsent(ofCluster.group(1).toLowerCase(Locale.ROOT), line);
            } else if (SETTINGS.stream().noneMatch(line.name()::equalsIgnoreCase)) {
                throw line.mistake(
                        "there is no setting '" + line.name() + "'. Choose from " + String.join(", ", SETTINGS)
                                + ", or cluster.NAME. and one of " + String.join(", ", QuorumCluster.SETTINGS));
            }
        }
        return names;
    }

    private static Map<String, QuorumCluster> clusters(ConfLines lines, Map<String, Line> names) throws Failure {
        Optional<Line> topic = lines.take("topic");
        Map<String, QuorumCluster> clusters = new LinkedHashMap<>();
        for (Map.Entry<String, Line> name : names.entrySet()) {
            QuorumCluster cluster = QuorumCluster.take(lines, name.getKey(), name.getValue(), topic);
            for (Map.Entry<String, QuorumCluster> other : clusters.entrySet()) {
                if (cluster.isSameAs(other.getValue())) {
                    throw name.getValue()
                            .mistake("the cluster " + name.getKey() + " has the address and topic of " + other.getKey()
                                    + ", which would vote twice: correct one");
                }
            }
            clusters.put(name.getKey(), cluster);
        }
        return clusters;
    }

    private static Quorum<QuorumCluster> quorum(Line threshold, Map<String, QuorumCluster> clusters) throws Failure {
        try {
            return new Quorum<>(clusters, Integer.parseInt(threshold.value()));
        } catch (NumberFormatException e) {
            throw threshold.mistake(
                    "threshold is '" + threshold.value() + "': give the number of clusters that must agree");
        } catch (IllegalArgumentException e) {
            throw threshold.mistake(e.getMessage() + " Each source is a line cluster.NAME.url = pulsar://HOST:6650");
        }
    }

    private static Line required(ConfLines lines, String name) throws Failure {
        return lines.take(name)
                .orElseThrow(() -> lines.unusable("sets no " + name + ": add a line '" + name + " = ...'"));
    }

    private static Optional<CheckpointFile> checkpoint(Optional<Line> line) throws Failure {
        if (line.isEmpty()) {
            return Optional.empty();
        }
        Path path = line.get().path();
        if (Files.isDirectory(path) || !Files.isDirectory(path.resolveSibling(""))) {
            throw line.get()
                    .mistake("checkpoint must name a file in a directory that exists, which " + path + " is not");
        }
        return Optional.of(new CheckpointFile(path));
    }

    private static Optional<Integer> count(Optional<Line> line) throws Failure {
        return line.isPresent() ? Optional.of(line.get().count()) : Optional.empty();
    }
}
