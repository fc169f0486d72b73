package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.lanes.HandoverLog;
import io.entrybuckets.broker.internal.lanes.Holdups;
import io.entrybuckets.broker.internal.lanes.LagIndex;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.Owners;
import io.entrybuckets.broker.internal.lanes.Reader;
import io.entrybuckets.broker.internal.lanes.SlowPathMeter;
import io.entrybuckets.broker.internal.lanes.Snapshot;
import io.entrybuckets.broker.internal.lanes.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.Stuck;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what operators want to know of one subscription on one segment, and takes its {@link Snapshot}. It lasts while
 * the segment is loaded, so it still has a story to tell once the last member has gone. Owned by the topic's thread.
 */
final class Observer {
    private static final int MAX_DEPARTED = 64;

    private final SegmentTopic topic;
    private final SegmentSubscription subscription;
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

    Observer(SegmentTopic topic, SegmentSubscription subscription) {
        this.topic = topic;
        this.subscription = subscription;
        samples = new Samples(topic.getManagedLedger());
        holdups = new Holdups(topic.plugin().settings().get(Settings.Key.LEASE_MILLIS));
    }

    HandoverLog handovers() {
        return handovers;
    }

    // ---- Events

    void onReading(Reader reader, Offset from) {
        if (reader == Reader.HEAD) {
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

    void onRead(Reader reader, int entries, Offset to) {
        if (reader == Reader.HEAD) {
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

    void onOwners(Owners owners) {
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
    Holdups.Stuck judge(Blocker message, Snapshot.Lane lane) {
        // A message that has failed, and is being tried again just now, shows only in what is stored.
        Watermarks stored = new CursorStore(subscription).load().watermarks();
        boolean hasFailed = stored != null
                && stored.waits().stream()
                        .anyMatch(wait -> wait.attempt().message().equals(message.position()));
        if (hasFailed || lane.reason() == Snapshot.Reason.RETRY) {
            return Holdups.Stuck.YES;
        } else if (lane.reason() == Snapshot.Reason.GATE) {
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
        return holdups.judge(owner, message.hash(), message.position(), EventLoop.nowMillis());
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
                group.put(consumer.memberId(), new Snapshot.GroupMember(id, nameOf(consumer), stuckMillis(consumer)));
            } else {
                double rate = Math.round(consumer.sent().perSecond(nowMillis) * 10) / 10.0;
                members.put(
                        consumer.memberId(),
                        new Snapshot.Member(
                                id, nameOf(consumer), consumer.askedType().name(), rate));
            }
        }
        List<Snapshot.Handover> recent = handovers.recent(names::get, wallMillis - nowMillis);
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

    private static long stuckMillis(MemberConsumer control) {
        return NumberUtils.toLong(control.getStats().metadata.get(Stuck.PROPERTY));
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
        boolean sealed = topic.isSealed();
        LogView log = new LogView(topic.getManagedLedger());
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
        int leaseMillis = topic.plugin().settings().get(Settings.Key.LEASE_MILLIS);
        return samples.at(undated).thenApply(found -> {
            List<Snapshot.Lane> lanes = new ArrayList<>();
            for (int i = 0; i < states.size(); i++) {
                LagIndex.Estimate estimate = estimates.get(i);
                var nearest = estimate.undated() == null ? null : found.floorEntry(estimate.undated());
                LagIndex.Lag lag =
                        estimate.lag(nearest == null ? null : nearest.getValue().orElse(null), wallMillis);
                lanes.add(states.get(i).value().describe(states.get(i).range(), lag, leaseMillis));
            }
            return List.copyOf(lanes);
        });
    }
}
