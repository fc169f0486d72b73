package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.entry.TopicNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.client.impl.DagWatchSession;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.api.proto.ScalableTopicDAG;
import org.apache.pulsar.common.api.proto.SegmentInfoProto;
import org.apache.pulsar.common.api.proto.SegmentState;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.scalable.SegmentTopicName;

/**
 * Follows a topic's layout through Pulsar's own watch, across reconnects. Owned by the member's event loop.
 *
 * <p>For a classic topic that watch tells only of a migration. Partitions are counted at each {@link #refresh}, which a
 * member asks for when it is assigned one that it does not know.
 */
public final class LayoutWatch extends Watch {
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

    /** Far longer than a broker's view of the metadata store lags. */
    private static final int MAX_STALE_MILLIS = 10_000;

    private final PulsarClientImpl client;
    private final TopicName topic;
    private final boolean create;
    private final Listener listener;
    private long epoch = Long.MIN_VALUE;
    private Map<Long, Log> logs = Map.of();
    /** Since when every layout has been older than the one we know. */
    private long staleSinceMillis = Time.NEVER;

    public LayoutWatch(PulsarClientImpl client, TopicName topic, ScheduledExecutorService loop, Listener listener) {
        this(client, topic, /* create= */ false, loop, listener);
    }

    LayoutWatch(
            PulsarClientImpl client,
            TopicName topic,
            boolean create,
            ScheduledExecutorService loop,
            Listener listener) {
        super(loop);
        this.client = client;
        this.topic = topic;
        this.create = create;
        this.listener = listener;
    }

    /** Gives 0 for a classic topic without partitions. With {@code create}, Pulsar's policy may give a new one some. */
    static CompletableFuture<Integer> partitionsOf(PulsarClientImpl client, TopicName topic, boolean create) {
        return client.getPartitionedTopicMetadata(topic.toString(), create, /* useFallbackForNonPIP344Brokers= */ false)
                .thenApply(found -> found.partitions);
    }

    @Override
    CompletableFuture<ClientCnx> connect() {
        return client.getConnection(topic.toString());
    }

    @Override
    void watchOn(ClientCnx cnx) {
        if (cnx.isSupportsScalableTopics()) {
            Layouts session = new Layouts(cnx);
            cnx.registerDagWatchSession(session.id, session);
            session.begin(Commands.newScalableTopicLookup(session.id, topic.toString(), create));
        } else if (topic.getDomain() == TopicDomain.persistent) {
            countPartitions();
        } else {
            listener.onNoScalableTopics();
            restart();
        }
    }

    private void countPartitions() {
        partitionsOf(client, topic, create)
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
        answered();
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

    @Override
    void onFailed(Throwable error) {
        if (ErrorText.TOPIC_MISSING.isIn(error)) {
            listener.onTopicMissing();
        } else if (ErrorText.NO_SCALABLE_TOPICS.isIn(error)) {
            listener.onNoScalableTopics();
            restart();
        } else {
            listener.onLookupFailed(error);
            restart();
        }
    }

    private final class Layouts extends Session implements DagWatchSession {
        Layouts(ClientCnx cnx) {
            super(cnx);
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
        void end() {
            cnx.removeDagWatchSession(id);
            cnx.ctx().writeAndFlush(Commands.newScalableTopicClose(id));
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
