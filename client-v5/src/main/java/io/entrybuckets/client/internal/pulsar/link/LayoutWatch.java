package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.entry.TopicNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.client.impl.DagWatchSession;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.api.proto.ScalableTopicDAG;
import org.apache.pulsar.common.api.proto.SegmentInfoProto;
import org.apache.pulsar.common.api.proto.SegmentState;
import org.apache.pulsar.common.api.proto.ServerError;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.scalable.SegmentTopicName;
import org.jspecify.annotations.Nullable;

/**
 * Follows a topic's layout through Pulsar's own watch, across reconnects. Owned by the member's event loop.
 *
 * <p>For a classic topic that watch tells only of a migration. Partitions are counted at each {@link #refresh}, which a
 * member asks for when it is assigned one that it does not know.
 */
public final class LayoutWatch {
    /** Called on the event loop. */
    public interface Listener {
        /** Layouts come in rising epoch, with the name of each segment's own topic. */
        void onLayout(Layout layout, Map<Long, String> names);

        void onTopicMissing();

        /** The watch tries again by itself. */
        void onNoScalableTopics();

        /** The watch tries again by itself. */
        void onLookupFailed(Throwable cause);
    }

    /**
     * What never changes about a segment.
     *
     * @param createdAtMillis 0 for a partition, before and after a migration
     */
    private record Log(String name, long createdAtMillis) {}

    private static final int FIRST_RETRY_MILLIS = 200;
    private static final int MAX_RETRY_MILLIS = 2_000;
    /** Far longer than a broker's view of the metadata store lags. */
    private static final int MAX_STALE_MILLIS = 10_000;

    /** The stock client's watches share the connection, and count up from 1. */
    private static final AtomicLong SESSION_IDS = new AtomicLong();

    private final PulsarClientImpl client;
    private final TopicName topic;
    private final ScheduledExecutorService loop;
    private final Listener listener;
    private @Nullable Session session;
    private boolean lookingUp;
    private boolean retrying;
    private int retryMillis = FIRST_RETRY_MILLIS;
    private long epoch = Long.MIN_VALUE;
    private Map<Long, Log> logs = Map.of();
    /** Since when every layout has been older than the one we know. */
    private long staleSinceMillis = Time.NEVER;

    private boolean closed;

    public LayoutWatch(PulsarClientImpl client, TopicName topic, ScheduledExecutorService loop, Listener listener) {
        this.client = client;
        this.topic = topic;
        this.loop = loop;
        this.listener = listener;
    }

    static long newSessionId() {
        return SESSION_IDS.decrementAndGet();
    }

    /** Gives 0 for a classic topic without partitions. With {@code create}, Pulsar's policy may give a new one some. */
    static CompletableFuture<Integer> partitionsOf(PulsarClientImpl client, TopicName topic, boolean create) {
        return client.getPartitionedTopicMetadata(topic.toString(), create, /* useFallbackForNonPIP344Brokers= */ false)
                .thenApply(found -> found.partitions);
    }

    /** Starts a new watch, unless one is starting. Its first answer is the layout as it is now. */
    public void refresh() {
        if (closed || lookingUp) {
            return;
        }
        endSession();
        lookingUp = true;
        client.getConnection(topic.toString()).whenCompleteAsync(this::watchOn, loop);
    }

    public void close() {
        closed = true;
        endSession();
    }

    private void watchOn(ClientCnx cnx, @Nullable Throwable error) {
        if (error != null) {
            failed(error);
        } else if (!cnx.isSupportsScalableTopics() && topic.getDomain() == TopicDomain.persistent) {
            countPartitions();
        } else if (!cnx.isSupportsScalableTopics()) {
            failed(ErrorText.NO_SCALABLE_TOPICS.toError());
        } else if (!closed) {
            endSession();
            Session started = new Session(cnx);
            session = started;
            cnx.registerDagWatchSession(started.id, started);
            cnx.ctx()
                    .writeAndFlush(Commands.newScalableTopicLookup(started.id, topic.toString(), false))
                    .addListener(write -> {
                        if (!write.isSuccess()) {
                            started.connectionClosed();
                        }
                    });
        }
    }

    private void countPartitions() {
        partitionsOf(client, topic, /* create= */ false)
                .whenCompleteAsync(
                        (partitions, error) -> {
                            if (error == null) {
                                offerClassic(partitions);
                            } else if (!closed
                                    && Errors.toV5(error) instanceof PulsarClientException.NotFoundException) {
                                endSession();
                                listener.onTopicMissing();
                            } else {
                                failed(error);
                            }
                        },
                        loop);
    }

    private void offerClassic(int partitions) {
        Map<Long, Log> found = new HashMap<>();
        TopicNames.logs(topic, partitions).forEach((id, name) -> found.put(id, new Log(name, 0)));
        offer(Layout.classic(partitions), found);
    }

    private void offer(Layout layout, Map<Long, Log> found) {
        lookingUp = false;
        retryMillis = FIRST_RETRY_MILLIS;
        if (closed) {
            return;
        }
        long nowMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
        staleSinceMillis = layout.epoch() < epoch ? Math.min(staleSinceMillis, nowMillis) : Time.NEVER;
        boolean otherLogs = found.entrySet().stream()
                .anyMatch(
                        log -> !logs.getOrDefault(log.getKey(), log.getValue()).equals(log.getValue()));
        if (otherLogs || nowMillis - MAX_STALE_MILLIS > staleSinceMillis) {
            // It was deleted and made again while we were away.
            listener.onTopicMissing();
        } else if (layout.epoch() > epoch) {
            epoch = layout.epoch();
            logs = found;
            Map<Long, String> names = new HashMap<>();
            found.forEach((id, log) -> names.put(id, log.name()));
            listener.onLayout(layout, names);
        }
    }

    private void failed(Throwable error) {
        endSession();
        if (closed) {
            return;
        }
        if (ErrorText.TOPIC_MISSING.isIn(error)) {
            listener.onTopicMissing();
        } else if (ErrorText.NO_SCALABLE_TOPICS.isIn(error)) {
            listener.onNoScalableTopics();
            retry();
        } else {
            listener.onLookupFailed(error);
            retry();
        }
    }

    private void retry() {
        lookingUp = true;
        if (!retrying) {
            retrying = true;
            Runnable again = () -> {
                retrying = false;
                lookingUp = false;
                refresh();
            };
            loop.schedule(again, retryMillis, TimeUnit.MILLISECONDS);
            retryMillis = Math.min(2 * retryMillis, MAX_RETRY_MILLIS);
        }
    }

    private void endSession() {
        if (session != null) {
            session.cnx.removeDagWatchSession(session.id);
            session.cnx.ctx().writeAndFlush(Commands.newScalableTopicClose(session.id));
            session = null;
        }
    }

    private final class Session implements DagWatchSession {
        final long id = newSessionId();
        final ClientCnx cnx;

        Session(ClientCnx cnx) {
            this.cnx = cnx;
        }

        @Override
        public void onUpdate(ScalableTopicDAG dag, String resolvedName) {
            // The message is the connection's own, and is reused as soon as this returns.
            Map<Long, Log> found = new HashMap<>();
            List<Layout.Segment> segments = new ArrayList<>();
            long partitions = 0;
            for (SegmentInfoProto segment : dag.getSegmentsList()) {
                partitions =
                        segment.hasLegacyTopicName() ? Math.max(partitions, segment.getSegmentId() + 1) : partitions;
                found.put(
                        segment.getSegmentId(),
                        new Log(nameOf(segment), segment.hasLegacyTopicName() ? 0 : segment.getCreatedAtMs()));
                segments.add(describe(segment));
            }
            Layout layout = Layout.of(dag.getEpoch(), segments, partitions);
            // Pulsar makes up a layout for any classic name, even that of a topic that does not exist.
            boolean classic = layout.segments().lastKey() < partitions;
            ifCurrent(classic ? LayoutWatch.this::countPartitions : () -> offer(layout, found));
        }

        @Override
        public void onError(ServerError error, String message) {
            ifCurrent(() -> failed(ClientCnx.getPulsarClientException(error, message)));
        }

        @Override
        public void connectionClosed() {
            ifCurrent(() -> failed(new IOException("the connection to the broker has closed")));
        }

        private void ifCurrent(Runnable event) {
            loop.execute(() -> {
                if (equals(session)) {
                    event.run();
                }
            });
        }
    }

    private String nameOf(SegmentInfoProto segment) {
        var keys = org.apache.pulsar.common.scalable.HashRange.of(segment.getHashStart(), segment.getHashEnd());
        return segment.hasLegacyTopicName()
                ? segment.getLegacyTopicName()
                : SegmentTopicName.fromParent(topic.toScalableTopic(), keys, segment.getSegmentId())
                        .toString();
    }

    private static Layout.Segment describe(SegmentInfoProto segment) {
        return new Layout.Segment(
                segment.getSegmentId(),
                new HashRange(segment.getHashStart(), segment.getHashEnd()),
                segment.getState() == SegmentState.SEALED,
                IntStream.range(0, segment.getParentIdsCount())
                        .mapToObj(segment::getParentIdAt)
                        .toList(),
                segment.hasLegacyTopicName()
                        ? Layout.CLASSIC_BUCKETS
                        : EntryBucketSplits.ranges(IntStream.range(0, segment.getEntryBucketSplitsCount())
                                .mapToObj(segment::getEntryBucketSplitAt)
                                .toList()));
    }
}
