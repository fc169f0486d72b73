package io.entrybuckets.admin.internal.quorum;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.QuorumReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.PulsarClientException.NotFoundException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Prints the merged stream of several clusters. It needs no admin connection, so pulsar-admin does not have it. */
public final class QuorumReadCommand implements Callable<Integer> {
    private static final String NAME = "quorum-read";
    private static final Duration IDLE = Duration.ofMillis(100);
    private static final long COMMIT_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long EXIT_SECONDS = 10;

    private final OptionSpec config = OptionSpec.builder("--config")
            .paramLabel("FILE")
            .type(Path.class)
            .required(true)
            .description("Names the clusters, as in the example.")
            .build();
    private final OptionSpec maxMessages = OptionSpec.builder("--max-messages")
            .paramLabel("COUNT")
            .type(long.class)
            .initialValue(Long.MAX_VALUE)
            .description("Exit after so many messages. Default: run until interrupted.")
            .build();
    private final CommandSpec spec = CommandSpec.wrapWithoutInspection(this);
    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();
    private volatile boolean interrupted;

    private QuorumReadCommand() {}

    public static void addTo(CommandSpec root) {
        QuorumReadCommand command = new QuorumReadCommand();
        CommandSpec spec = command.spec;
        root.addSubcommand(NAME, spec);
        // It has inherited the flags of an admin connection, among them another --config.
        List.copyOf(spec.options()).stream()
                .filter(option -> !option.usageHelp())
                .forEach(spec::remove);
        spec.addOption(command.config).addOption(command.maxMessages);
        spec.usageMessage()
                .description(
                        "Print the messages on which enough clusters agree, and the events, as a line of JSON each.",
                        "Example: entry-buckets quorum-read --config quorum.conf")
                .footer("%nquorum.conf:%n" + QuorumConf.EXAMPLE.indent(2).replace("\n", "%n"));
    }

    @Override
    public Integer call() throws Failure {
        long limit = maxMessages.getValue();
        if (limit < 1) {
            throw Failure.usage("--max-messages is " + limit + ": give 1 or more.");
        }
        QuorumConf conf = QuorumConf.read(config.getValue());
        List<PulsarClient> clients = new ArrayList<>();
        Runtime.getRuntime().addShutdownHook(new Thread(this::finishOnSignal));
        try (QuorumReader<byte[]> reader = open(conf, clients)) {
            print(reader, conf, limit);
        } catch (PulsarClientException e) {
            throw new Failure(Kind.FAILED, "The reader failed (" + Failure.detail(e) + "): start it again.");
        } finally {
            clients.forEach(PulsarClient::shutdown);
            finished.complete(true);
        }
        return 0;
    }

    private static QuorumReader<byte[]> open(QuorumConf conf, List<PulsarClient> clients) throws Failure {
        Optional<QuorumCheckpoint> start =
                conf.checkpoint().isPresent() ? conf.checkpoint().get().load() : Optional.empty();
        Map<String, ClusterTopic> topics = new TreeMap<>();
        for (Map.Entry<String, QuorumCluster> cluster : conf.quorum().sources().entrySet()) {
            PulsarClient client = cluster.getValue().connect();
            clients.add(client);
            topics.put(
                    cluster.getKey(),
                    new ClusterTopic(client, cluster.getValue().topic()));
        }
        QuorumReader.Builder<byte[]> builder = QuorumReader.builder(
                Schema.bytes(), new Quorum<>(topics, conf.quorum().threshold()), conf.subscription());
        start.ifPresent(builder::startFrom);
        conf.memoryMegabytes().ifPresent(megabytes -> builder.memoryBytes((long) megabytes << 20));
        conf.stallSeconds().map(Duration::ofSeconds).ifPresent(builder::stallAfter);
        conf.giveUpSeconds().map(Duration::ofSeconds).ifPresent(builder::giveUpAfter);
        return builder.create();
    }

    private void print(QuorumReader<byte[]> reader, QuorumConf conf, long limit) throws PulsarClientException, Failure {
        PrintWriter out = spec.commandLine().getOut();
        Set<String> withoutTopic = new TreeSet<>();
        for (long printed = 0; printed < limit && !interrupted; ) {
            long before = printed;
            long startNanos = System.nanoTime();
            while (printed < limit && System.nanoTime() - startNanos < COMMIT_NANOS) {
                QuorumEvent<byte[]> event = reader.receive(IDLE);
                if (event == null) {
                    break;
                }
                out.append(QuorumLines.of(event)).append('\n');
                if (event instanceof QuorumMessage) {
                    printed++;
                    withoutTopic.clear();
                } else if (event instanceof QuorumEvent.Unreachable<byte[]> failed
                        && failed.cause() instanceof NotFoundException) {
                    withoutTopic.add(failed.cluster());
                }
            }
            // Each of the two flushes, and each hides its own errors from the other.
            if (out.checkError() || System.out.checkError()) {
                throw new Failure(
                        Kind.FAILED, "The output was closed or is full. What was not written will come again.");
            }
            if (printed > before) {
                commit(reader, conf.checkpoint());
            }
            checkEnoughTopics(conf.quorum(), withoutTopic);
        }
    }

    /** While enough others have the topic, a cluster without it is one more that is down. */
    private void checkEnoughTopics(Quorum<QuorumCluster> quorum, Set<String> withoutTopic) throws Failure {
        if (quorum.sources().size() - withoutTopic.size() < quorum.threshold()) {
            String missing = quorum.sources().entrySet().stream()
                    .filter(cluster -> withoutTopic.contains(cluster.getKey()))
                    .map(cluster ->
                            cluster.getKey() + " has no " + cluster.getValue().topic())
                    .sorted()
                    .collect(Collectors.joining(", "));
            Path file = config.getValue();
            throw new Failure(
                    Kind.NOT_FOUND,
                    "Too few clusters have their topic (" + missing + "): correct the name in " + file
                            + ", or create it with 'pulsar-admin scalable-topics create'.");
        }
    }

    private static void commit(QuorumReader<byte[]> reader, Optional<CheckpointFile> file) throws Failure {
        if (file.isPresent()) {
            file.get().store(reader.checkpoint());
        }
        reader.acknowledge();
    }

    /** Lets Ctrl-C store the checkpoint of what was printed. */
    private void finishOnSignal() {
        interrupted = true;
        finished.completeOnTimeout(true, EXIT_SECONDS, TimeUnit.SECONDS).join();
    }
}
