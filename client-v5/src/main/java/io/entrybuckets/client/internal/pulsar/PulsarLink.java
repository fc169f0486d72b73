package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.client.internal.member.Link;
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
    private final Member<T> member;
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

    PulsarLink(Member<T> member, Identity identity, long segmentId, String segmentName, Ranges ranges) {
        this.member = member;
        this.client = member.subscriber.client;
        this.loop = member.subscriber.loop;
        this.options = member.subscriber.options;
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
        source = new Source<>(member.subscriber, member.topic, segmentId, segmentName, schema);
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
        member.tell(membership -> {
            connection.incrementAndGet();
            membership.onAttached(segmentId, this, Receiver.nowMillis());
        });
    }

    @Override
    public void onDetached() {
        member.tell(membership -> {
            connection.incrementAndGet();
            membership.onDetached(segmentId, this, Receiver.nowMillis());
        });
    }

    @Override
    public boolean recognizes(@Nullable String birth) {
        return member.recognizes(segmentId, birth);
    }

    @Override
    public void onNotice(byte[] bytes, String brokerRelease) {
        if (!brokerRelease.equals(lastBrokerRelease) && !brokerRelease.equals(Release.CURRENT)) {
            member.warn(segmentId, Release.mismatch(Release.CURRENT, brokerRelease));
        }
        lastBrokerRelease = brokerRelease;
        try {
            Notice notice = NoticeCodec.decode(bytes);
            if (notice instanceof Refusal refusal) {
                member.onRefused(refusal);
            } else {
                member.tell(membership -> membership.onNotice(segmentId, this, notice, Receiver.nowMillis()));
            }
        } catch (MalformedException e) {
            member.fail(
                    segmentId,
                    "the broker sent a " + e.getMessage() + ": " + Release.describe(Release.CURRENT, brokerRelease));
        }
    }

    @Override
    public void onEntry(Offset start, MessageMetadata metadata, byte[] payload, long run, int count) {
        if (member.subscriber.receiver.hasFailed()) {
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
                member.subscriber.end(
                        new PulsarClientException.CryptoException(
                                "Entry " + start + " of " + segmentName
                                        + " cannot be decrypted, and stays unacknowledged. Give encryptionPolicy(...) its private key, or another failure action"));
            } else if (encrypted && action == ConsumerCryptoFailureAction.DISCARD) {
                deliver(EntryBatch.empty(start, metadata), run, count);
            } else if (Chunking.isChunk(metadata)) {
                Chunk<Message<T>> chunk = Chunking.chunk(from, start, metadata, payload, encrypted);
                member.tell(membership -> {
                    try {
                        membership.onChunk(segmentId, this, run, count, chunk, Receiver.nowMillis());
                    } catch (RuntimeException e) {
                        onUnreadable(start, e);
                    }
                });
            } else {
                deliver(new EntryBatch<>(from, start, null, metadata, payload, encrypted), run, count);
            }
        } catch (RuntimeException e) {
            onUnreadable(start, e);
        }
    }

    private void onUnreadable(Offset entry, RuntimeException cause) {
        member.fail(
                segmentId, "entry " + entry + " cannot be read (" + cause.getMessage() + "). It stays unacknowledged");
    }

    private void deliver(Batch<Message<T>> batch, long run, int count) {
        member.tell(membership -> membership.onEntry(segmentId, this, run, count, batch, Receiver.nowMillis()));
    }

    @Override
    public void onFault(Throwable fault) {
        member.onFault(fault);
    }

    @Override
    public void onRetrying(Throwable error) {
        loop.execute(() -> {
            if (!closing) {
                member.onLinkFailed(segmentId, error);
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
