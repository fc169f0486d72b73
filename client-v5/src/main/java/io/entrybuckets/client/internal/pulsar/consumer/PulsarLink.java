package io.entrybuckets.client.internal.pulsar.consumer;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.pulsar.link.LinkConsumer;
import io.entrybuckets.client.internal.pulsar.message.Chunking;
import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.message.EntryBatch;
import io.entrybuckets.client.internal.pulsar.message.Schemas;
import io.entrybuckets.client.internal.pulsar.message.Source;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.ReportCodec;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.auth.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Link} over a {@link LinkConsumer}, which it replaces whenever Pulsar's client gives that one up.
 *
 * <p>What goes out passes through the member's event loop, which keeps it in order and owns this object's state. What
 * comes in goes straight from the network thread to the membership.
 */
final class PulsarLink<T> implements Link, LinkConsumer.Listener {
    private static final int RETRY_MILLIS = 500;

    private final PulsarClientImpl client;
    private final MembershipHost<T> host;
    private final ScheduledExecutorService loop;
    private final ConsumerOptions<T> options;
    private final Identity identity;
    private final long segmentId;
    private final String segmentName;
    private final Ranges ranges;
    private final Decryption decryption;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private @Nullable LinkConsumer<T> consumer;
    private volatile @Nullable Source<T> source;
    private volatile String lastBrokerRelease = Release.CURRENT;
    private boolean closing;

    /** Changes with every connection, so that nothing meant for one is sent on the next. */
    private final AtomicInteger connection = new AtomicInteger();

    PulsarLink(MembershipHost<T> host, Identity identity, long segmentId, String segmentName, Ranges ranges) {
        this.host = host;
        this.client = host.subscriber.client;
        this.loop = host.subscriber.loop;
        this.options = host.subscriber.options;
        this.identity = identity;
        this.segmentId = segmentId;
        this.segmentName = segmentName;
        this.ranges = ranges;
        decryption = new Decryption(options.encryption());
    }

    CompletableFuture<Void> closed() {
        return closed;
    }

    void connect() {
        Schemas.prepare(client, options.schema(), segmentName)
                .thenComposeAsync(this::subscribe, loop)
                .exceptionally(error -> {
                    onGivenUp(error);
                    return null;
                });
    }

    private CompletableFuture<Void> subscribe(Schema<T> schema) {
        if (closing) {
            return CompletableFuture.completedFuture(null);
        }
        String label = options.topics() instanceof ConsumerOptions.OneTopic ? segmentName : host.topic.toString();
        source = new Source<>(host.subscriber.instance, host.topic, segmentId, segmentName, label, schema);
        consumer = LinkConsumer.open(client, options, schema, segmentName, identity, ranges, decryption, this);
        return consumer.subscribeFuture().thenApply(subscribed -> null);
    }

    // ---- Out

    @Override
    public void send(Report report) {
        onThisConnection(() -> requireNonNull(consumer).report(ReportCodec.encode(report)));
    }

    @Override
    public void permit(int messages) {
        onThisConnection(() -> requireNonNull(consumer).permit(messages));
    }

    private void onThisConnection(Runnable write) {
        int meant = connection.get();
        loop.execute(() -> {
            if (consumer != null && connection.get() == meant) {
                write.run();
            }
        });
    }

    @Override
    public void close() {
        loop.execute(() -> {
            closing = true;
            if (consumer == null) {
                closed.complete(null);
            } else {
                consumer.closeOnceSubscribed().whenComplete((done, error) -> closed.complete(null));
            }
        });
    }

    // ---- In

    @Override
    public void onAttached() {
        host.tell(membership -> {
            connection.incrementAndGet();
            membership.onAttached(segmentId, this, Receiver.nowMillis());
        });
    }

    @Override
    public void onDetached() {
        host.tell(membership -> {
            connection.incrementAndGet();
            membership.onDetached(segmentId, this, Receiver.nowMillis());
        });
    }

    @Override
    public @Nullable String expectedBirth() {
        return host.births.expected(segmentId);
    }

    @Override
    public void onOutdated() {
        loop.execute(() -> {
            consumer = null;
            connect();
        });
    }

    @Override
    public boolean recognizes(@Nullable String birth) {
        return host.recognizes(segmentId, birth);
    }

    @Override
    public void onNotice(byte[] bytes, String brokerRelease) {
        if (!brokerRelease.equals(lastBrokerRelease) && !brokerRelease.equals(Release.CURRENT)) {
            host.warn(segmentId, Release.mismatch(Release.CURRENT, brokerRelease));
        }
        lastBrokerRelease = brokerRelease;
        try {
            Notice notice = NoticeCodec.decode(bytes);
            if (notice instanceof Refusal refusal) {
                host.onRefused(refusal);
            } else {
                host.tell(membership -> membership.onNotice(segmentId, this, notice, Receiver.nowMillis()));
            }
        } catch (MalformedException e) {
            host.fail(
                    segmentId,
                    "the broker sent a " + e.getMessage() + ": " + Release.describe(Release.CURRENT, brokerRelease));
        }
    }

    @Override
    public void onEntry(Offset start, MessageMetadata metadata, byte[] payload, long run, int count) {
        if (host.subscriber.receiver.hasFailed()) {
            // The member stays only for the application's sake, and must not meet the cause again and again.
            return;
        }
        Source<T> from = requireNonNull(source);
        boolean encrypted = decryption.hasFailed(metadata);
        ConsumerCryptoFailureAction action = options.encryption() == null
                ? ConsumerCryptoFailureAction.FAIL
                : options.encryption().failureAction();
        try {
            if (encrypted && action == ConsumerCryptoFailureAction.FAIL) {
                host.subscriber.end(
                        new PulsarClientException.CryptoException(
                                "Entry " + start + " of " + segmentName
                                        + " cannot be decrypted, and stays unacknowledged. Give encryptionPolicy(...) its private key, or another failure action"));
            } else if (encrypted && action == ConsumerCryptoFailureAction.DISCARD) {
                deliver(EntryBatch.empty(start, metadata), run, count);
            } else if (Chunking.isChunk(metadata)) {
                Chunk<Message<T>> chunk = Chunking.chunk(from, start, metadata, payload, encrypted);
                host.tell(membership -> {
                    try {
                        membership.onChunk(segmentId, this, run, count, chunk, Receiver.nowMillis());
                    } catch (RuntimeException e) {
                        onUnreadable(start, e);
                    }
                });
            } else {
                EntryBatch<T> batch = new EntryBatch<>(from, start, null, metadata, payload, encrypted);
                deliver(host.subscriber.hasProcessor() ? batch.hashed() : batch, run, count);
            }
        } catch (RuntimeException e) {
            onUnreadable(start, e);
        }
    }

    private void onUnreadable(Offset entry, RuntimeException cause) {
        host.fail(
                segmentId, "entry " + entry + " cannot be read (" + cause.getMessage() + "). It stays unacknowledged");
    }

    private void deliver(Batch<Message<T>> batch, long run, int count) {
        host.tell(membership -> membership.onEntry(segmentId, this, run, count, batch, Receiver.nowMillis()));
    }

    @Override
    public void onFault(Throwable fault) {
        host.onFault(fault);
    }

    @Override
    public void onRetrying(Throwable error) {
        loop.execute(() -> {
            if (!closing) {
                host.onLinkFailed(segmentId, error);
            }
        });
    }

    @Override
    public void onGivenUp(Throwable error) {
        onRetrying(error);
        loop.execute(() -> {
            consumer = null;
            if (!closing) {
                loop.schedule(this::connect, RETRY_MILLIS, TimeUnit.MILLISECONDS);
            }
        });
    }
}
