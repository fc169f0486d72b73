package io.entrybuckets.client.internal.pulsar.reader;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.ReadException;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.message.FoundMessage;
import io.entrybuckets.client.internal.pulsar.options.ReaderOptions;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.Token;
import io.entrybuckets.proto.internal.walk.TopicRead;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.jspecify.annotations.Nullable;

/** Turns an application's calls into {@link TopicRead}s, and what they find into its types. */
public final class Reader<T> implements TopicReader<T> {
    /** Turns what a read has found into the application's type. It may have to decrypt, which can block. */
    private interface Opener<R> {
        R open(TopicRead.Outcome outcome) throws PulsarClientException;
    }

    private final PulsarClientImpl client;
    private final ReaderOptions<T> options;
    private final TopicLinks<T> links;
    private final Consumer<Reader<T>> onClosed;

    public Reader(PulsarClientImpl client, ReaderOptions<T> options, Consumer<Reader<T>> onClosed) {
        this.client = client;
        this.options = options;
        this.onClosed = onClosed;
        links = new TopicLinks<>(client, options.topic(), options.schema(), options.subscription());
    }

    @Override
    public Result<T> get(String key, Consistency consistency) throws PulsarClientException {
        return result(Errors.await(byKey(new Query.Key(key), consistency)));
    }

    @Override
    public Result<T> get(byte[] key, Consistency consistency) throws PulsarClientException {
        return result(Errors.await(byKey(Query.Key.ofBytes(key), consistency)));
    }

    @Override
    public Result<T> getById(MessageId id, Consistency consistency) throws PulsarClientException {
        return result(Errors.await(byId(Addresses.of(id), consistency)));
    }

    @Override
    public Result<T> getById(org.apache.pulsar.client.api.MessageId id, Consistency consistency)
            throws PulsarClientException {
        return result(Errors.await(byId(Addresses.of(id), consistency)));
    }

    @Override
    public Tail<T> tail(Consistency consistency) throws PulsarClientException {
        return tailOf(Errors.await(last(consistency)));
    }

    @Override
    public CompletableFuture<Result<T>> getAsync(String key, Consistency consistency) {
        return later(byKey(new Query.Key(key), consistency), this::result);
    }

    @Override
    public CompletableFuture<Result<T>> getAsync(byte[] key, Consistency consistency) {
        return later(byKey(Query.Key.ofBytes(key), consistency), this::result);
    }

    @Override
    public CompletableFuture<Result<T>> getByIdAsync(MessageId id, Consistency consistency) {
        return later(byId(Addresses.of(id), consistency), this::result);
    }

    @Override
    public CompletableFuture<Result<T>> getByIdAsync(
            org.apache.pulsar.client.api.MessageId id, Consistency consistency) {
        return later(byId(Addresses.of(id), consistency), this::result);
    }

    @Override
    public CompletableFuture<Tail<T>> tailAsync(Consistency consistency) {
        return later(last(consistency), this::tailOf);
    }

    @Override
    public void close() {
        links.close();
        onClosed.accept(this);
    }

    private CompletableFuture<TopicRead.Outcome> byKey(Query.Key key, Consistency consistency) {
        return read(key, options.partition(), consistency);
    }

    private CompletableFuture<TopicRead.Outcome> byId(MessageAddress id, Consistency consistency) {
        if (id.place() == null) {
            throw new IllegalArgumentException(
                    "The broker took this write for a duplicate, so its id does not say where the message is. Read it by key");
        }
        return read(
                new Query.At(id.place()), Objects.requireNonNullElse(options.partition(), id.segment()), consistency);
    }

    private CompletableFuture<TopicRead.Outcome> last(Consistency consistency) {
        return read(new Query.Last(), options.partition(), consistency);
    }

    private CompletableFuture<TopicRead.Outcome> read(Query query, @Nullable Long segment, Consistency consistency) {
        Level level = requireNonNull(consistency, "consistency") instanceof Consistency.Linearizable
                ? Level.LINEARIZABLE
                : Level.EVENTUAL;
        Token token = consistency instanceof Consistency.AtLeast wanted ? OpaqueToken.inside(wanted.token()) : null;
        return links.read(new TopicRead.Wish(
                query, segment, token == null ? level : Level.AT_LEAST, token, options.timeoutMillis()));
    }

    private Result<T> result(TopicRead.Outcome outcome) throws PulsarClientException {
        return new Result<>(messages(outcome).values().stream().findAny(), new OpaqueToken(outcome.token()));
    }

    private Tail<T> tailOf(TopicRead.Outcome outcome) throws PulsarClientException {
        return new Tail<>(messages(outcome), new OpaqueToken(outcome.token()));
    }

    private SortedMap<Long, Message<T>> messages(TopicRead.Outcome outcome) throws PulsarClientException {
        SortedMap<Long, Message<T>> messages = new TreeMap<>();
        for (Map.Entry<Long, StoredMessage> found : outcome.messages().entrySet()) {
            TopicLinks.LogSchema<T> origin = links.originOf(found.getKey());
            StoredMessage message =
                    found.getValue().isEncrypted() ? decrypt(found.getValue(), origin.log()) : found.getValue();
            if (message != null) {
                messages.put(found.getKey(), FoundMessage.of(found.getKey(), origin.log(), origin.schema(), message));
            }
        }
        return Collections.unmodifiableSortedMap(messages);
    }

    private @Nullable StoredMessage decrypt(StoredMessage message, String log) throws ReadException {
        return message.decrypted(new Decryption(options.encryption())
                .decrypt(log, message.metadata(), message.value())
                .orElseThrow(() -> new ReadException(
                        ReadException.Reason.ENCRYPTED,
                        "The message at " + message.place() + " of " + log
                                + " cannot be decrypted. Give encryptionPolicy(...) its private key")));
    }

    /** The application's callbacks never run on a network thread. */
    private <R> CompletableFuture<R> later(CompletableFuture<TopicRead.Outcome> read, Opener<R> opener) {
        CompletableFuture<R> result = new CompletableFuture<>();
        read.handleAsync(
                        (outcome, failure) -> {
                            try {
                                return failure == null
                                        ? result.complete(opener.open(outcome))
                                        : result.completeExceptionally(Errors.toV5(failure));
                            } catch (PulsarClientException e) {
                                return result.completeExceptionally(e);
                            }
                        },
                        client.externalExecutorProvider().getExecutor())
                .exceptionally(failure -> result.completeExceptionally(
                        failure.getCause() instanceof RejectedExecutionException
                                ? TopicLinks.closed()
                                : Errors.toV5(failure)));
        return result;
    }
}
