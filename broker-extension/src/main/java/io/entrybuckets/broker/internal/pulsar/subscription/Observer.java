package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.lanes.HandoverLog;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.ReadKind;
import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogView;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.status.Holdups;
import io.entrybuckets.broker.internal.status.LagIndex;
import io.entrybuckets.broker.internal.status.SlowPathMeter;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what operators want to know of one subscription on one segment, and takes its {@link Snapshot}. It lasts while
 * the segment is loaded, so it still has a story to tell once the last member has gone. Owned by the topic's thread.
 */
public final class Observer {
    private static final int MAX_DEPARTED = 64;

    private final Segment segment;
    private final SegmentSubscription subscription;
    private final int leaseMillis;
    private final HandoverLog handovers = new HandoverLog();
    private final LagIndex index = new LagIndex();
    private final SlowPathMeter slowPath = new SlowPathMeter();
    private final Samples samples;
    private final Holdups holdups;

    /** The consumer names of the members that left last, oldest first, for the handovers that they caused. */
    private final Map<Long, String> departed = new LinkedHashMap<>();

    private long readAtWallMillis;
    private long catchUpReads;
    private long catchUpEntries;
    private long delayedMessages;

    public Observer(SegmentSubscription subscription, int leaseMillis) {
        this.segment = subscription.segment();
        this.leaseMillis = leaseMillis;
        this.subscription = subscription;
        samples = new Samples(segment.ledger());
        holdups = new Holdups(leaseMillis);
    }

    HandoverLog handovers() {
        return handovers;
    }

    // ---- Events

    void onReading(ReadKind reader, Offset from) {
        if (reader == ReadKind.HEAD) {
            index.onReading(from);
        }
    }

    /** Comes for each entry that the head reader reads. */
    void onEntry(LogEntry<ByteBuf> entry, MessageMetadata metadata) {
        if (readAtWallMillis == 0) {
            readAtWallMillis = System.currentTimeMillis();
            slowPath.onTime(EventLoop.nowMillis());
        }
        // A producer's clock may be ahead of ours.
        long publishMillis = Math.min(metadata.getPublishTime(), readAtWallMillis);
        if (index.onEntry(entry, publishMillis, entry.data().readableBytes())) {
            if (slowPath.onEntry(entry.stamp())) {
                slowPath.blame(metadata.getProducerName());
            }
            if (metadata.hasDeliverAtTime()) {
                delayedMessages += entry.messages();
            }
        }
    }

    void onRead(ReadKind reader, int entries, Offset to) {
        if (reader == ReadKind.HEAD) {
            index.onRead(to);
            readAtWallMillis = 0;
        } else {
            catchUpReads++;
            catchUpEntries += entries;
        }
    }

    void onFloor(Offset floor) {
        index.trim(floor);
    }

    void onOwners(StoredOwners owners) {
        slowPath.onOwners(owners);
    }

    void onReport(MemberConsumer member, SegmentReport report) {
        holdups.onReport(
                member.memberId(), report.session(), report.progress(), report.oldestRun(), EventLoop.nowMillis());
    }

    void onClosed(MemberConsumer member) {
        departed.remove(member.memberId());
        departed.put(member.memberId(), nameOf(member));
        if (departed.size() > MAX_DEPARTED) {
            departed.remove(departed.keySet().iterator().next());
        }
    }

    // ---- An operator's questions

    /** Judges the oldest unacknowledged message of a lane. */
    public Holdups.Stuck judge(int hash, Offset message, Snapshot.Lane lane) {
        // A message that has failed, and is being tried again just now, shows only in what is stored.
        Watermarks stored = new CursorStore(subscription).load().watermarks();
        boolean hasFailed = stored != null
                && stored.waits().stream()
                        .anyMatch(wait -> wait.attempt().message().equals(message));
        if (hasFailed || lane.reason() == Reason.RETRY) {
            return Holdups.Stuck.YES;
        } else if (lane.reason() == Reason.GATE) {
            return Holdups.Stuck.NO;
        }
        Long owner = subscription.getConsumers().stream()
                .filter(MemberConsumer.class::isInstance)
                .map(MemberConsumer.class::cast)
                .filter(member ->
                        !member.isControl() && Identity.label(member.memberId()).equals(lane.owner()))
                .map(MemberConsumer::memberId)
                .findAny()
                .orElse(null);
        return holdups.judge(owner, hash, message, EventLoop.nowMillis());
    }

    /** Takes everything now, but for the age of lanes that need a read. {@code running} is null if no dispatcher is. */
    CompletableFuture<Snapshot> snapshot(List<MemberConsumer> consumers, @Nullable DispatchHost running) {
        long nowMillis = EventLoop.nowMillis();
        long wallMillis = System.currentTimeMillis();
        Map<Long, String> names = new HashMap<>(departed);
        Map<Long, Snapshot.Member> members = new LinkedHashMap<>();
        Map<Long, Snapshot.GroupMember> group = new LinkedHashMap<>();
        // A member has two consumers for a moment while it flips, and the newer one counts.
        for (MemberConsumer consumer : consumers) {
            String id = Identity.label(consumer.memberId());
            names.put(consumer.memberId(), nameOf(consumer));
            if (consumer.isControl()) {
                group.put(consumer.memberId(), new Snapshot.GroupMember(id, nameOf(consumer), consumer.stuckMillis()));
            } else {
                double rate = Math.round(consumer.sent().perSecond(nowMillis) * 10) / 10.0;
                members.put(
                        consumer.memberId(),
                        new Snapshot.Member(id, consumer.askedType().name(), rate));
            }
        }
        List<Snapshot.Handover> recent = handovers.recent().stream()
                .map(move -> Snapshot.Handover.of(move, names::get, wallMillis - nowMillis))
                .toList();
        Snapshot.SlowPath slow = slowPath.recent(nowMillis);
        Snapshot.Counters counters = counters();
        long windowBytes = running == null ? 0 : running.windowBytes();
        return lanes(running, wallMillis)
                .thenApply(lanes -> new Snapshot(
                        subscription.getName(),
                        List.copyOf(members.values()),
                        List.copyOf(group.values()),
                        lanes,
                        recent,
                        slow,
                        counters,
                        windowBytes));
    }

    /** Pulsar's protocol lets a consumer go without a name. */
    private static String nameOf(MemberConsumer consumer) {
        return Objects.requireNonNullElse(consumer.consumerName(), "");
    }

    private Snapshot.Counters counters() {
        return new Snapshot.Counters(
                handovers.counts(),
                handovers.totalMillis(),
                handovers.leaseLosses(),
                catchUpReads,
                catchUpEntries,
                slowPath.entries(),
                slowPath.slowEntries(),
                delayedMessages);
    }

    private CompletableFuture<List<Snapshot.Lane>> lanes(@Nullable DispatchHost running, long wallMillis) {
        // Asked before the end is, since only then is that the last end there will be.
        boolean sealed = segment.isSealed();
        LogView log = new LogView(segment.ledger());
        List<RingMap.Piece<LaneState>> states = running != null
                ? running.lanes()
                : LaneState.of(new CursorStore(subscription).load(), log.end(), sealed);
        List<LagIndex.Estimate> estimates = states.stream()
                .map(lane -> index.estimate(lane.range(), lane.value().watermark(), log))
                .toList();
        List<Offset> undated = estimates.stream()
                .map(LagIndex.Estimate::undated)
                .filter(Objects::nonNull)
                .distinct()
                .sorted()
                .toList();

        return samples.at(undated).thenApply(found -> {
            List<Snapshot.Lane> lanes = new ArrayList<>();
            for (int i = 0; i < states.size(); i++) {
                LagIndex.Estimate estimate = estimates.get(i);
                var nearest = estimate.undated() == null ? null : found.floorEntry(estimate.undated());
                LagIndex.Lag lag =
                        estimate.lag(nearest == null ? null : nearest.getValue().orElse(null), wallMillis);
                lanes.add(Snapshot.Lane.of(states.get(i).range(), states.get(i).value(), lag, leaseMillis));
            }
            return List.copyOf(lanes);
        });
    }
}
