package io.entrybuckets.client.internal.pulsar.letters;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.TopicSnapshot;
import io.entrybuckets.client.internal.pulsar.message.RawEntry;
import io.entrybuckets.proto.internal.wire.Letters;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.PulsarClientException.AuthorizationException;
import org.apache.pulsar.client.api.PulsarClientException.NotAllowedException;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.ProducerImpl;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ProducerConfigurationData;
import org.apache.pulsar.client.impl.schema.BytesSchema;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.scalable.ScalableTopicConstants;
import org.apache.pulsar.common.schema.SchemaInfo;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The producers to one layout of a dead-letter topic, each made for its first letter. They are classic ones, on single
 * logs: that of the v5 API has no ordering keys, and cannot reach Pulsar 4. Its monitor guards it.
 */
final class LetterOutlets {
    private static final Logger LOG = LoggerFactory.getLogger(LetterOutlets.class);

    /** Most of what a frame may have beyond the largest message. Pulsar's own batches and chunks use it too. */
    private static final int PADDING_BYTES = Commands.MESSAGE_SIZE_FRAME_PADDING - 1_024;

    /** How many versions of a schema, before a letter's own and after it, are copied. */
    private static final int MAX_SCHEMA_HISTORY = 100;

    private record Route(String log, Letter.Form form) {}

    private record Outlet(ProducerImpl<byte[]> producer, Schema<byte[]> schema, int maxMessageBytes) {
        /** A consumer joins only a few messages at once, so the chunks of two letters must not mingle. */
        synchronized CompletableFuture<Void> send(List<RawEntry> entries) {
            List<CompletableFuture<MessageId>> sent = new ArrayList<>();
            for (RawEntry entry : entries) {
                // The producer sets this back whenever it connects.
                producer.getConnectionHandler().setMaxMessageSize(maxMessageBytes + PADDING_BYTES);
                sent.add(producer.sendAsync(
                        MessageImpl.create(entry.metadata(), entry.payload().slice(), schema, producer.getTopic())));
            }
            return FutureUtil.waitForAll(sent);
        }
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

    private final PulsarClientImpl client;
    private final CompletableFuture<TopicSnapshot> topic;
    private final Map<Route, CompletableFuture<Outlet>> outlets = new HashMap<>();

    LetterOutlets(PulsarClientImpl client, CompletableFuture<TopicSnapshot> topic) {
        this.client = client;
        this.topic = topic;
    }

    /** Attaches as a letter's producer would, and lets go. The topic gets the schemas of the source, if there is one. */
    void check(@Nullable TopicName source, boolean encrypting) throws PulsarClientException {
        String log = Errors.await(topic).logOf("");
        visit(log, encrypting, Errors.await(client.getSchema(log)));
        // If the source cannot be found, subscribing to it will say why.
        TopicSnapshot found = source == null
                ? null
                : Errors.await(TopicSnapshot.lookUp(client, source, /* create= */ false)
                        .exceptionally(error -> null));
        if (found != null) {
            String origin = found.logOf("");
            Optional<SchemaInfo> latest = Errors.await(client.getSchema(origin));
            if (latest.isPresent()) {
                copySchemas(origin, Letter.NO_SCHEMA, log);
            }
            visit(log, encrypting, latest);
        }
    }

    private void visit(String log, boolean encrypting, Optional<SchemaInfo> label) throws PulsarClientException {
        Errors.await(attach(log, encrypting, label).producer().closeAsync());
    }

    /** Returns once the letter is stored. */
    void send(Letter letter) throws PulsarClientException {
        Route route = new Route(Errors.await(topic).logOf(letter.key()), letter.form());
        CompletableFuture<Outlet> mine = new CompletableFuture<>();
        CompletableFuture<Outlet> earlier;
        synchronized (this) {
            earlier = outlets.putIfAbsent(route, mine);
        }
        if (earlier == null) {
            try {
                mine.complete(open(route.log(), route.form()));
            } catch (PulsarClientException | RuntimeException | Error e) {
                mine.completeExceptionally(e);
            }
        }
        Outlet outlet = Errors.await(earlier == null ? mine : earlier);
        Errors.await(outlet.send(letter.entries(outlet.maxMessageBytes())));
    }

    synchronized int size() {
        return outlets.size();
    }

    synchronized void close() {
        outlets.values()
                .forEach(outlet -> outlet.thenAccept(open -> open.producer().closeAsync()));
        outlets.clear();
    }

    private Outlet open(String log, Letter.Form form) throws PulsarClientException {
        Optional<SchemaInfo> latest = Errors.await(client.getSchema(form.origin()));
        if (latest.isEmpty()) {
            return attach(log, form.encrypted(), latest);
        }
        // Only a log that is loaded, and has the letters' subscription, takes their schemas.
        visit(log, form.encrypted(), Errors.await(client.getSchema(log)));
        Optional<SchemaInfo> own = copySchemas(form.origin(), form.schemaVersion(), log);
        try {
            return attach(log, form.encrypted(), own);
        } catch (PulsarClientException.IncompatibleSchemaException refused) {
            if (own.isPresent()) {
                throw refused;
            }
            LOG.warn("[{}] Insists on a schema, so letters from {} that have none get its latest", log, form.origin());
            return attach(log, form.encrypted(), latest);
        }
    }

    /**
     * Offers a log the origin's schemas, and returns the one wanted. Pulsar checks each version against those before it, so
     * they must come in the order that the origin accepted, whatever the order of the letters.
     */
    private Optional<SchemaInfo> copySchemas(String origin, long wanted, String log) throws PulsarClientException {
        Optional<SchemaInfo> own = Optional.empty();
        for (long version = Math.max(0, wanted - MAX_SCHEMA_HISTORY);
                version <= wanted + MAX_SCHEMA_HISTORY;
                version++) {
            byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(version).array();
            Optional<SchemaInfo> found = Errors.await(client.getLookup().getSchema(TopicName.get(origin), bytes));
            if (found.isPresent()) {
                offer(log, found.get());
            } else if (version > wanted) {
                break;
            }
            own = version == wanted ? found : own;
        }
        return own;
    }

    private void offer(String log, SchemaInfo schema) throws PulsarClientException {
        long request = client.newRequestId();
        try {
            Errors.await(client.getConnection(log)
                    .thenCompose(cnx -> cnx.sendGetOrCreateSchema(
                            Commands.newGetOrCreateSchema(request, log, Letters.SUBSCRIPTION, ofLetters(schema)),
                            request)));
        } catch (PulsarClientException.IncompatibleSchemaException refused) {
            LOG.debug("[{}] Refuses a schema, which matters only if a letter has it", log, refused);
        }
    }

    /** Marks a schema, so that the broker takes it though the topic has unrelated ones. */
    private static SchemaInfo ofLetters(SchemaInfo schema) {
        Map<String, String> properties = new HashMap<>(schema.getProperties());
        properties.put(Letters.SCHEMA_PROPERTY, "true");
        return SchemaInfo.builder()
                .name(schema.getName())
                .type(schema.getType())
                .schema(schema.getSchema())
                .properties(properties)
                .build();
    }

    private Outlet attach(String log, boolean encrypting, Optional<SchemaInfo> label) throws PulsarClientException {
        ProducerConfigurationData conf = new ProducerConfigurationData();
        conf.setTopicName(log);
        conf.setBatchingEnabled(false);
        conf.setBlockIfQueueFull(true);
        if (encrypting) {
            LetterCipher.configure(conf);
        }
        conf.getProperties().put(Letters.KEPT_BY_PROPERTY, Letters.SUBSCRIPTION);
        // Without it, Pulsar refuses to migrate a classic topic under this producer.
        conf.getProperties().put(ScalableTopicConstants.V5_MANAGED_METADATA_KEY, "true");
        Schema<byte[]> schema = label.map(LetterOutlets::ofLetters)
                .<Schema<byte[]>>map(Labelled::new)
                .orElse(Schema.BYTES);
        ProducerConfigurationData creating = conf.clone();
        creating.setInitialSubscriptionName(Letters.SUBSCRIPTION);
        // A client that may not create the subscription gets in too, if the broker finds it there.
        ProducerImpl<byte[]> producer =
                (ProducerImpl<byte[]>) Errors.await(client.createSegmentProducerAsync(creating, schema)
                        .exceptionallyCompose(error -> isForbidden(FutureUtil.unwrapCompletionException(error))
                                ? client.createSegmentProducerAsync(conf, schema)
                                : CompletableFuture.failedFuture(error)));
        return new Outlet(producer, schema, producer.getConnectionHandler().getMaxMessageSize());
    }

    private static boolean isForbidden(Throwable error) {
        return error instanceof AuthorizationException || error instanceof NotAllowedException;
    }
}
