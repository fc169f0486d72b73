package io.entrybuckets.client.internal.pulsar.letters;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.TopicSnapshot;
import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.message.EntryMessage;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.client.api.PulsarClientException.NotAllowedException;
import org.apache.pulsar.client.api.PulsarClientException.TopicTerminatedException;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the messages that have failed too often. Its monitor guards it.
 *
 * <p>Letters that come close together share producers. After a pause or a failure everything is looked up again, so
 * there is no layout to follow, and a topic or subscription that was deleted meanwhile is made again.
 */
public final class DeadLetters {
    private static final int MAX_ERROR_CHARS = 1_000;
    private static final int MAX_SHARED_PRODUCERS = 64;
    private static final int IDLE_MILLIS = 2_000;

    /** Pulsar seals a segment a moment before it tells of the children. */
    private static final int SEALED_PAUSE_MILLIS = 100;

    private static final int MAX_SEALED_ATTEMPTS = 50;

    /** Producers, and the letters that are on their way through them. */
    private static final class Shared {
        final LetterOutlets outlets;
        long begun;
        long ended;

        Shared(LetterOutlets outlets) {
            this.outlets = outlets;
        }
    }

    private final PulsarClientImpl client;
    private final ConsumerOptions.DeadLetter policy;
    private final ConsumerOptions<?> options;
    private @Nullable Shared current;

    public DeadLetters(PulsarClientImpl client, ConsumerOptions.DeadLetter policy, ConsumerOptions<?> options) {
        this.client = client;
        this.policy = policy;
        this.options = options;
    }

    /** Fails unless the consumer's dead-letter topic, if it has one, takes letters and keeps them. */
    public static void check(PulsarClientImpl client, ConsumerOptions<?> options) throws PulsarClientException {
        ConsumerOptions.DeadLetter policy = options.keyed().deadLetter();
        if (policy == null) {
            return;
        }
        TopicName topic = policy.topic();
        ConsumerEncryptionPolicy encryption = options.encryption();
        try {
            if (topic.getDomain() != TopicDomain.topic
                    && (topic.getDomain() != TopicDomain.persistent || topic.isPartitioned())) {
                throw new PulsarClientException.InvalidConfigurationException(
                        "name a whole topic, as topic:// or persistent://");
            } else if (options.topics() instanceof ConsumerOptions.OneTopic one && options.sendsLettersTo(one.name())) {
                throw new PulsarClientException.InvalidConfigurationException(
                        "the consumer reads it, and would fail on each letter again. Name another topic");
            } else if (encryption != null && encryption.privateKeyProvider() != null) {
                Decryption.unwrapper();
            }
            TopicName source = options.topics() instanceof ConsumerOptions.OneTopic one ? one.name() : null;
            new LetterOutlets(client, TopicSnapshot.findOrCreate(client, topic)).check(source, encryption != null);
        } catch (NoSuchMethodException e) {
            throw new PulsarClientException(
                    "Cannot encrypt dead letters with this Pulsar client. Use pulsar-client-messagecrypto-bc 5.0", e);
        } catch (PulsarClientException e) {
            throw explain(topic, e);
        }
    }

    public boolean isDue(int failures) {
        return failures >= policy.maxAttempts();
    }

    /** Returns once it is stored. */
    public void publish(EntryMessage<?> message, int failures, @Nullable Throwable cause) throws PulsarClientException {
        Letter letter = new Letter(message, notes(message, failures, cause), new Decryption(options.encryption()));
        for (int attempt = 1; ; attempt++) {
            Shared shared = begin();
            try {
                shared.outlets.send(letter);
                return;
            } catch (PulsarClientException e) {
                retire(shared);
                if (!(e.getCause() instanceof TopicTerminatedException) || attempt == MAX_SEALED_ATTEMPTS) {
                    throw explain(policy.topic(), e);
                }
            } finally {
                end(shared);
            }
            try {
                Thread.sleep(SEALED_PAUSE_MILLIS);
            } catch (InterruptedException e) {
                throw Errors.interrupted(e);
            }
        }
    }

    public synchronized void close() {
        if (current != null) {
            retire(current);
        }
    }

    /** The most important come first. The first three are named as in Pulsar's own dead letters. */
    private Map<String, String> notes(EntryMessage<?> message, int failures, @Nullable Throwable cause) {
        MessageMetadata original = message.header().getMessageBuilder();
        Map<String, String> notes = new LinkedHashMap<>();
        notes.put("REAL_TOPIC", message.source().scalableTopic().toString());
        notes.put("ORIGIN_MESSAGE_ID", message.batch.address(message.index).toString());
        notes.put("REAL_SUBSCRIPTION", options.subscription());
        notes.put("ATTEMPTS", Integer.toString(failures));
        long schemaVersion = Letter.schemaVersion(original);
        if (schemaVersion != Letter.NO_SCHEMA) {
            notes.put("ORIGIN_SCHEMA_VERSION", Long.toString(schemaVersion));
        }
        // An exception's text often quotes the value, and properties may be stored in clear.
        String error = cause == null
                ? ""
                : original.getEncryptionKeysCount() > 0 ? cause.getClass().getName() : cause.toString();
        notes.put("ERROR", StringUtils.abbreviate(error, MAX_ERROR_CHARS));
        return notes;
    }

    private static PulsarClientException explain(TopicName topic, PulsarClientException error) {
        String reason = String.valueOf(error.getMessage());
        String message = "Cannot send dead letters to " + topic + ": "
                + Refusal.in(reason).map(Refusal::reason).orElse(reason);
        PulsarClientException explained;
        if (error instanceof PulsarClientException.NotFoundException) {
            explained = new PulsarClientException.NotFoundException(message + ". Create it");
        } else if (error instanceof PulsarClientException.AuthorizationException) {
            explained = new PulsarClientException.AuthorizationException(message + ". Grant the role produce on it");
        } else if (error instanceof PulsarClientException.IncompatibleSchemaException) {
            explained = new PulsarClientException.IncompatibleSchemaException(
                    message
                            + ". Name a dead-letter topic of its own, or let this one take any schema, with auto-update and the strategy ALWAYS_COMPATIBLE");
        } else if (error instanceof PulsarClientException.InvalidConfigurationException
                || error.getCause() instanceof NotAllowedException) {
            explained = new PulsarClientException.InvalidConfigurationException(message);
        } else {
            explained = new PulsarClientException(message);
        }
        explained.initCause(error);
        return explained;
    }

    private synchronized Shared begin() {
        if (current != null && current.outlets.size() >= MAX_SHARED_PRODUCERS) {
            retire(current);
        }
        if (current == null) {
            current = new Shared(new LetterOutlets(client, TopicSnapshot.findOrCreate(client, policy.topic())));
        }
        current.begun++;
        return current;
    }

    private synchronized void end(Shared shared) {
        long ended = ++shared.ended;
        if (!shared.equals(current)) {
            retire(shared);
        } else if (ended == shared.begun) {
            CompletableFuture.delayedExecutor(IDLE_MILLIS, TimeUnit.MILLISECONDS)
                    .execute(() -> retireIfIdle(shared, ended));
        }
    }

    private synchronized void retireIfIdle(Shared shared, long letters) {
        if (shared.begun == letters) {
            retire(shared);
        }
    }

    /** Its producers take no more letters, and close after the last that they have. */
    private synchronized void retire(Shared shared) {
        if (shared.equals(current)) {
            current = null;
        }
        if (shared.ended == shared.begun) {
            shared.outlets.close();
        }
    }
}
