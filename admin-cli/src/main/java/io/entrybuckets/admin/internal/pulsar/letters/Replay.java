package io.entrybuckets.admin.internal.pulsar.letters;

import io.entrybuckets.admin.internal.terminal.Failure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.ProducerImpl;
import org.apache.pulsar.client.impl.conf.ProducerConfigurationData;
import org.apache.pulsar.client.impl.schema.BytesSchema;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.scalable.ScalableTopicConstants;
import org.apache.pulsar.common.schema.SchemaInfo;

/** Publishes letters to their origins one at a time, so that none passes a letter that then fails. */
public final class Replay {
    private static final int MAX_NAMED_LETTERS = 100;

    /** Most of what a frame may have beyond the largest message. The original may have used it too. */
    private static final int PADDING_BYTES = Commands.MESSAGE_SIZE_FRAME_PADDING - 1_024;

    public record Left(String id, String cause) {}

    /** What a replay would do, or has done. */
    public static final class Outcome {
        /** How many letters go to each topic. */
        public final SortedMap<String, Long> destinations = new TreeMap<>();

        /** The first of the letters that stay. */
        public final List<Left> named = new ArrayList<>();

        public long replayed;
        public long left;
    }

    /** Sends bytes as they are, under any schema. */
    private static final class Labelled extends BytesSchema {
        private final SchemaInfo label;

        Labelled(SchemaInfo label) {
            this.label = label;
        }

        @Override
        public SchemaInfo getSchemaInfo() {
            return label;
        }
    }

    private record Outlet(ProducerImpl<byte[]> producer, Schema<byte[]> schema, int maxMessageBytes) {}

    private record Key(String origin, String key) {}

    private final Connection connection;
    private final Backlog backlog;
    private final Origins origins;
    private final Predicate<Letter> chosen;
    private final Map<Origins.Route, CompletableFuture<Outlet>> outlets = new HashMap<>();

    public Replay(Connection connection, Backlog backlog, Origins origins, Predicate<Letter> chosen) {
        this.connection = connection;
        this.backlog = backlog;
        this.origins = origins;
        this.chosen = chosen;
    }

    /** Changes nothing. */
    public Outcome plan() throws Failure {
        Outcome outcome = new Outcome();
        walk(outcome, /* publish= */ false);
        return outcome;
    }

    /** Takes the letters that {@link #plan} has seen, and no later ones, so one that fails again cannot loop. */
    public Outcome run() throws Failure {
        Outcome outcome = new Outcome();
        backlog.rewind();
        try {
            walk(outcome, /* publish= */ true);
        } catch (Failure e) {
            throw new Failure(
                    e.kind(),
                    e.getMessage() + " The replay has stopped after " + outcome.replayed + " letters: run it again.");
        }
        return outcome;
    }

    private void walk(Outcome outcome, boolean publish) throws Failure {
        Set<Key> held = new HashSet<>();
        for (Letter letter = backlog.next(); letter != null; letter = backlog.next()) {
            if (!chosen.test(letter)) {
                continue;
            }
            String orderedBy = letter.orderedBy();
            Key key =
                    orderedBy == null ? null : new Key(String.valueOf(letter.note(Letter.Note.REAL_TOPIC)), orderedBy);
            Origins.Route route;
            Outlet outlet;
            try {
                route = origins.routeOf(letter);
                outlet = publish
                        ? connection.await(outlets.computeIfAbsent(route, this::open), "produce to " + route.topic())
                        : null;
                if (held.contains(key)) {
                    throw new Failure(Failure.Kind.FAILED, "An earlier letter of its key stays: to pass it, use --id.");
                }
            } catch (Failure cause) {
                if (key != null) {
                    held.add(key);
                }
                if (++outcome.left <= MAX_NAMED_LETTERS) {
                    outcome.named.add(new Left(letter.id(), String.valueOf(cause.getMessage())));
                }
                continue;
            }
            if (outlet != null) {
                send(letter, outlet);
                backlog.acknowledge(letter);
            }
            outcome.destinations.merge(route.topic().toString(), 1L, Long::sum);
            outcome.replayed++;
        }
    }

    private void send(Letter letter, Outlet outlet) throws Failure {
        ProducerImpl<byte[]> producer = outlet.producer();
        for (MessageImpl<byte[]> copy : letter.copies(outlet.schema(), producer.getTopic())) {
            // The producer sets this back whenever it connects.
            producer.getConnectionHandler().setMaxMessageSize(outlet.maxMessageBytes() + PADDING_BYTES);
            connection.await(producer.sendAsync(copy), "publish letter " + letter.id());
        }
    }

    private CompletableFuture<Outlet> open(Origins.Route route) {
        ProducerConfigurationData conf = new ProducerConfigurationData();
        conf.setTopicName(route.log().name());
        conf.setBatchingEnabled(false);
        conf.getProperties().put(ScalableTopicConstants.V5_MANAGED_METADATA_KEY, "true");
        if (route.encrypted()) {
            AlreadyEncrypted.configure(conf);
        }
        Schema<byte[]> schema =
                route.schema().<Schema<byte[]>>map(Labelled::new).orElse(Schema.BYTES);
        return connection.client().createSegmentProducerAsync(conf, schema).thenApply(opened -> {
            ProducerImpl<byte[]> producer = (ProducerImpl<byte[]>) opened;
            return new Outlet(producer, schema, producer.getConnectionHandler().getMaxMessageSize());
        });
    }
}
