package io.entrybuckets.client.internal.pulsar.letters;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.TopicSnapshot;
import io.entrybuckets.proto.internal.wire.Letters;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClientException.AuthorizationException;
import org.apache.pulsar.client.api.PulsarClientException.NotAllowedException;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.ProducerBase;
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
    /** Where letters wait until somebody reads them. */
    static final String SUBSCRIPTION = "dead-letters";

    private static final Logger LOG = LoggerFactory.getLogger(LetterOutlets.class);

    /** Well below Pulsar's own size, which a bookie with default settings refuses. */
    private static final int CHUNK_BYTES = 4 << 20;

    /** How many versions of a schema, before a letter's own and after it, are copied. */
    private static final int MAX_SCHEMA_HISTORY = 100;

    private record Route(String log, Letter.Form form) {}

    private record Outlet(ProducerBase<byte[]> producer, Schema<byte[]> schema) {}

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

    /** Attaches as a letter's producer would, and lets go. It adds no schema. */
    void check(boolean encrypting) throws PulsarClientException {
        check(Errors.await(topic).logOf(""), encrypting ? new LetterCipher(null, List.of()) : null);
    }

    /** Fails if the topic has a schema already, with which it refuses that of this origin. */
    void checkSchemaOf(TopicName source, boolean encrypting) throws PulsarClientException {
        String log = Errors.await(topic).logOf("");
        if (Errors.await(client.getSchema(log)).isEmpty()) {
            return;
        }
        // If the source cannot be found, subscribing to it will say why.
        TopicSnapshot found = Errors.await(
                TopicSnapshot.lookUp(client, source, /* create= */ false).exceptionally(error -> null));
        if (found != null) {
            String origin = found.logOf("");
            LetterCipher cipher = encrypting ? new LetterCipher(null, List.of()) : null;
            Letter.Form form = new Letter.Form(origin, Letter.NO_SCHEMA, CompressionType.NONE, false, cipher);
            copySchemas(form, log);
            Errors.await(attach(log, form, Errors.await(client.getSchema(origin)))
                    .producer()
                    .closeAsync());
        }
    }

    private void check(String log, @Nullable LetterCipher cipher) throws PulsarClientException {
        Letter.Form form = new Letter.Form(log, Letter.NO_SCHEMA, CompressionType.NONE, false, cipher);
        Errors.await(attach(log, form, Errors.await(client.getSchema(log)))
                .producer()
                .closeAsync());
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
        Errors.await(outlet.producer()
                .sendAsync(
                        MessageImpl.create(letter.metadata(), letter.payload().slice(), outlet.schema(), route.log())));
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
        Optional<SchemaInfo> own = latest.isEmpty() ? latest : copySchemas(form, log);
        try {
            return attach(log, form, own);
        } catch (PulsarClientException.IncompatibleSchemaException refused) {
            if (latest.isEmpty()) {
                throw refused;
            }
            // The topic has another origin's schema, or insists on one. A letter must not wait for an operator.
            LOG.warn(
                    "[{}] Letters from {} go {}: {}",
                    log,
                    form.origin(),
                    own.isPresent() ? "without their schema" : "under its latest schema",
                    refused.getMessage());
            return attach(log, form, own.isPresent() ? Optional.empty() : latest);
        }
    }

    /**
     * Offers a log the origin's schemas, and returns the letter's. Pulsar checks each version against those before it, so
     * they must come in the order that the origin accepted, whatever the order of the letters.
     */
    private Optional<SchemaInfo> copySchemas(Letter.Form form, String log) throws PulsarClientException {
        // Only a log that is loaded takes a schema.
        check(log, form.cipher());
        Optional<SchemaInfo> own = Optional.empty();
        long wanted = form.schemaVersion();
        for (long version = Math.max(0, wanted - MAX_SCHEMA_HISTORY);
                version <= wanted + MAX_SCHEMA_HISTORY;
                version++) {
            byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(version).array();
            Optional<SchemaInfo> found =
                    Errors.await(client.getLookup().getSchema(TopicName.get(form.origin()), bytes));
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
                            Commands.newGetOrCreateSchema(request, log, SUBSCRIPTION, schema), request)));
        } catch (PulsarClientException.IncompatibleSchemaException refused) {
            LOG.debug("[{}] Refuses a schema, which matters only if a letter has it", log, refused);
        }
    }

    private Outlet attach(String log, Letter.Form form, Optional<SchemaInfo> label) throws PulsarClientException {
        ProducerConfigurationData conf = new ProducerConfigurationData();
        conf.setTopicName(log);
        conf.setBatchingEnabled(false);
        conf.setBlockIfQueueFull(true);
        conf.setChunkingEnabled(form.divisible());
        conf.setChunkMaxMessageSize(CHUNK_BYTES);
        conf.setCompressionType(form.compression());
        if (form.cipher() != null) {
            form.cipher().configure(conf);
        }
        conf.getProperties().put(Letters.KEPT_BY_PROPERTY, SUBSCRIPTION);
        // Without it, Pulsar refuses to migrate a classic topic under this producer.
        conf.getProperties().put(ScalableTopicConstants.V5_MANAGED_METADATA_KEY, "true");
        Schema<byte[]> schema = label.<Schema<byte[]>>map(Labelled::new).orElse(Schema.BYTES);
        ProducerConfigurationData creating = conf.clone();
        creating.setInitialSubscriptionName(SUBSCRIPTION);
        // A client that may not create the subscription gets in too, if the broker finds it there.
        Producer<byte[]> producer = Errors.await(client.createSegmentProducerAsync(creating, schema)
                .exceptionallyCompose(error -> isForbidden(FutureUtil.unwrapCompletionException(error))
                        ? client.createSegmentProducerAsync(conf, schema)
                        : CompletableFuture.failedFuture(error)));
        return new Outlet((ProducerBase<byte[]>) producer, schema);
    }

    private static boolean isForbidden(Throwable error) {
        return error instanceof AuthorizationException || error instanceof NotAllowedException;
    }
}
