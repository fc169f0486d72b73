package io.entrybuckets.broker.internal.status;

import static java.util.stream.Collectors.groupingBy;

import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.wire.KeyReport.Restraint;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins a segment's lanes with the keys that are behind them, so that no lane looks caught up because its watermark has
 * passed a key. The constructor does all that needs the index. The rest may follow on any thread, once the estimates
 * have been dated.
 */
public final class LagSurvey {
    static final int MAX_KEYS_PER_REASON = 10;

    private static final List<KeyProgress.Reason> WORST_FIRST = List.of(
            KeyProgress.Reason.HUNG,
            KeyProgress.Reason.STILL_HUNG,
            KeyProgress.Reason.FAILED,
            KeyProgress.Reason.OUTAGE,
            KeyProgress.Reason.HOT,
            KeyProgress.Reason.SLOW,
            KeyProgress.Reason.GATE,
            KeyProgress.Reason.CATCHING_UP);
    private static final Set<Reason> SERVED = Set.of(Reason.FLOWING, Reason.NO_PERMITS, Reason.NO_ACK);
    private static final Set<Reason> CLOSED = Set.of(Reason.RETRY, Reason.GATE, Reason.DONE);
    private static final Set<Reason> INCURABLE =
            Set.of(Reason.RETRY, Reason.GATE, Reason.DONE, Reason.TOO_MANY_DELAYED);

    /** A smaller lag is not worth a census. */
    private static final int MIN_CENSUS_MESSAGES = 50;

    // How long a census is reused: while the backlog moves, while only stuck keys wait, and without consumers.
    private static final int FRESH_MILLIS = 5_000;
    private static final int STUCK_MILLIS = 60_000;
    private static final int DESERTED_MILLIS = 600_000;

    private static final Comparator<KeyProgress> OLDEST_FIRST = Comparator.comparing(KeyProgress::furthest);

    /**
     * A lane as it is shown.
     *
     * @param own its messages from its watermark on
     * @param passed its keys that wait before its watermark, oldest first
     * @param sinceOutage all its messages from the first that has failed in an outage
     */
    private record Row(
            HashRange range,
            LaneState state,
            int keysBehind,
            LagIndex.Estimate own,
            List<KeyProgress> passed,
            LagIndex.@Nullable Estimate sinceOutage) {}

    private final Map<Long, Restraint> connected;
    private final RingMap<LaneState> states;
    private final List<KeyProgress> behind;
    private final List<KeyProgress> listed;
    private final int stuckKeys;
    private final SliceProgress slices;
    private final List<Row> rows = new ArrayList<>();

    /** Of the listed keys, and of each lane's oldest. Without a census, any other counts as one message. */
    private final Map<Integer, LagIndex.Estimate> ofKeys = new HashMap<>();

    /**
     * @param connected the members that are, and why each takes no new messages
     * @param located a key to which the lanes should apply, so that other keys behind do not make it look late
     */
    public LagSurvey(
            Standing standing, Map<Long, Restraint> connected, OptionalInt located, LagIndex index, LagIndex.Log log) {
        this.connected = connected;
        states = standing.ring();
        slices = standing.slices();
        behind = standing.keys().stream()
                .filter(KeyProgress::isBehind)
                .sorted(OLDEST_FIRST)
                .toList();
        List<KeyProgress> shown = located.isEmpty()
                ? behind
                : standing.behind(located.getAsInt()).stream().toList();
        listed = worstOf(shown);
        stuckKeys = (int)
                behind.stream().filter(key -> KeyCensus.isStuck(key.reason())).count();

        List<RingMap.Piece<LaneState>> lanes = withWaitingKeys(standing.ring(), shown);
        RingMap<Integer> starts = new RingMap<>(0);
        lanes.forEach(lane -> starts.put(lane.range(), lane.range().start()));
        Map<Integer, List<KeyProgress>> byStart = shown.stream().collect(groupingBy(key -> starts.get(key.hash())));
        lanes.forEach(
                lane -> rows.add(row(lane, byStart.getOrDefault(lane.range().start(), List.of()), index, log)));
        Stream.concat(
                        listed.stream(),
                        rows.stream().flatMap(row -> row.passed.stream().limit(1)))
                .forEach(key -> ofKeys.put(key.key(), index.estimate(rangeOf(key), key.furthest(), log)));
    }

    /** The sort is stable, so of two that are as bad the older comes first. */
    private static List<KeyProgress> worstOf(List<KeyProgress> oldestFirst) {
        return WORST_FIRST.stream()
                .flatMap(reason -> oldestFirst.stream()
                        .filter(key -> key.reason() == reason)
                        .sorted(Comparator.comparingInt(KeyProgress::attempts)
                                .reversed()
                                .thenComparing(key -> key.note() == null))
                        .limit(MAX_KEYS_PER_REASON))
                .toList();
    }

    /** The oldest keys that have failed, or wait at a gate, each get a lane one hash wide, as they do with a client that follows no keys. */
    private List<RingMap.Piece<LaneState>> withWaitingKeys(RingMap<LaneState> painted, List<KeyProgress> keys) {
        int retries = 0;
        int gated = 0;
        for (KeyProgress key : keys) {
            LaneState lane = painted.get(key.hash());
            if (retries < Attempt.MAX_PER_SEGMENT && key.reason().isFailure() && SERVED.contains(unfinished(lane))) {
                retries++;
                // A failure during an outage is no attempt.
                LaneState.Retry retry = new LaneState.Retry(Math.max(1, key.attempts()), key.dueMillis());
                painted.put(
                        rangeOf(key),
                        new LaneState(lane.owner(), lane.nextOwner(), lane.watermark(), Reason.RETRY, retry));
            } else if (gated < Attempt.MAX_PER_SEGMENT
                    && key.reason() == KeyProgress.Reason.GATE
                    && SERVED.contains(unfinished(lane))) {
                gated++;
                painted.put(
                        rangeOf(key),
                        new LaneState(lane.owner(), lane.nextOwner(), lane.watermark(), Reason.GATE, null));
            }
        }
        return painted.pieces();
    }

    /** Returns the reason of a lane that has a key behind, and so is not done. */
    private Reason unfinished(LaneState lane) {
        Reason open = connected.containsKey(lane.owner()) ? Reason.FLOWING : Reason.NO_OWNER;
        return lane.reason() == Reason.DONE ? open : lane.reason();
    }

    private Row row(RingMap.Piece<LaneState> lane, List<KeyProgress> keys, LagIndex index, LagIndex.Log log) {
        Offset watermark = lane.value().watermark();
        List<KeyProgress> passed =
                keys.stream().filter(key -> key.furthest().isBefore(watermark)).toList();
        Optional<LagIndex.Estimate> sinceOutage = passed.stream()
                .filter(key -> key.reason() == KeyProgress.Reason.OUTAGE)
                .findFirst()
                .map(key -> index.estimate(lane.range(), key.furthest(), log));
        return new Row(
                lane.range(),
                lane.value(),
                keys.size(),
                slices.estimate(lane.range(), watermark, index, log),
                passed,
                sinceOutage.orElse(null));
    }

    private static HashRange rangeOf(KeyProgress key) {
        return new HashRange(key.hash(), key.hash());
    }

    /** Returns the entries that would date the lanes' own messages, in order. */
    public List<Offset> undatedLanes() {
        return undated(rows.stream().map(Row::own));
    }

    public List<Offset> undatedKeys() {
        return undated(ofKeys.values().stream());
    }

    private static List<Offset> undated(Stream<LagIndex.Estimate> estimates) {
        return estimates
                .map(LagIndex.Estimate::undated)
                .filter(Objects::nonNull)
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns how old a {@link KeyCensus} may be, or nothing if none would tell enough to be worth its reads. */
    public OptionalInt censusAgeMillis(Question.Asker asker) {
        boolean lagging = asker != Question.Asker.HISTORY
                && (rows.stream().anyMatch(row -> row.own.unseenBytes() > 0)
                        || rows.stream().mapToDouble(row -> row.own.counted()).sum() >= MIN_CENSUS_MESSAGES);
        if (behind.isEmpty() && !lagging && asker != Question.Asker.PAGE) {
            return OptionalInt.empty();
        } else if (!asker.isRoutine()) {
            return OptionalInt.of(FRESH_MILLIS);
        }
        boolean served = rows.stream().anyMatch(row -> SERVED.contains(row.state.reason()));
        return OptionalInt.of(
                !served ? DESERTED_MILLIS : lagging || stuckKeys < behind.size() ? FRESH_MILLIS : STUCK_MILLIS);
    }

    /** Returns how many of each owner's keys are behind, by reason. */
    public Map<Long, Map<KeyProgress.Reason, Integer>> countsByOwner() {
        Map<Long, Map<KeyProgress.Reason, Integer>> counts = new HashMap<>();
        behind.forEach(key -> counts.computeIfAbsent(
                        states.get(key.hash()).owner(), owner -> new EnumMap<>(KeyProgress.Reason.class))
                .merge(key.reason(), 1, Integer::sum));
        return counts;
    }

    /** The functions date the estimates of {@link #undatedLanes} and of {@link #undatedKeys}. */
    public List<Snapshot.Lane> lanes(
            Function<LagIndex.Estimate, LagIndex.Lag> ofLane,
            Function<LagIndex.Estimate, LagIndex.Lag> ofKey,
            @Nullable KeyCensus census,
            int leaseMillis) {
        List<Snapshot.Lane> lanes = new ArrayList<>();
        for (Row row : rows) {
            LagIndex.Lag own = ofLane.apply(row.own);
            lanes.add(describe(
                    row,
                    reasonOf(row, own, leaseMillis),
                    row.passed.isEmpty() ? own : withKeys(row, own, ofKey, census)));
        }
        return List.copyOf(lanes);
    }

    /** A lane that has nothing to deliver is not waiting for its owner, however full or silent that is. */
    private Reason reasonOf(Row row, LagIndex.Lag own, int leaseMillis) {
        boolean fresh = own.millis() != null && own.millis() < leaseMillis;
        Reason reason = row.keysBehind > 0 ? unfinished(row.state) : row.state.reason();
        boolean flowing = (reason == Reason.NO_PERMITS && own.messages() == 0) || (reason == Reason.NO_ACK && fresh);
        return flowing ? Reason.FLOWING : reason;
    }

    /** Returns the messages that only want more consumers: none that waits for a retry, a gate, room for delays, a busy key or an owner that holds back, and none that a stock consumer has prefetched. */
    public long curable(
            Function<LagIndex.Estimate, LagIndex.Lag> ofLane,
            Function<LagIndex.Estimate, LagIndex.Lag> ofKey,
            @Nullable KeyCensus census) {
        Set<Long> inOutage = behind.stream()
                .filter(key -> key.reason() == KeyProgress.Reason.OUTAGE)
                .map(key -> states.get(key.hash()).owner())
                .filter(connected::containsKey)
                .collect(Collectors.toSet());
        double messages = 0;
        for (Row row : rows) {
            long owner = row.state.owner();
            if (!INCURABLE.contains(row.keysBehind > 0 ? unfinished(row.state) : row.state.reason())
                    && connected.getOrDefault(owner, Restraint.NONE) == Restraint.NONE
                    && !inOutage.contains(owner)) {
                messages += Math.max(0, (double) ofLane.apply(row.own).messages() - slices.inHand(row.range))
                        + messagesOf(
                                row.passed.stream().filter(key -> !KeyCensus.isStuck(key.reason())), ofKey, census);
            }
        }
        return Math.round(messages * (census == null ? 1 : census.curableShare()));
    }

    /** Whether any consumer could have work here, now or with the next message. */
    public boolean hasOpenLanes() {
        return rows.stream().anyMatch(row -> row.keysBehind > 0 || !CLOSED.contains(row.state.reason()));
    }

    private double messagesOf(
            Stream<KeyProgress> passed, Function<LagIndex.Estimate, LagIndex.Lag> date, @Nullable KeyCensus census) {
        return passed.mapToDouble(key -> census != null
                        ? census.messagesOf(
                                key, KeyCensus.isStuck(key.reason()) ? stuckKeys : behind.size() - stuckKeys)
                        : Optional.ofNullable(ofKeys.get(key.key()))
                                .map(date)
                                .map(LagIndex.Lag::messages)
                                .orElse(1L))
                .map(messages -> Math.max(1, messages))
                .sum();
    }

    private LagIndex.Lag withKeys(
            Row row, LagIndex.Lag own, Function<LagIndex.Estimate, LagIndex.Lag> date, @Nullable KeyCensus census) {
        long ofPassed = Math.round(messagesOf(row.passed.stream(), date, census));
        // The estimate of a key covers all of its hash.
        long messages = ofPassed + (row.range.width() == 1 ? 0 : own.messages());
        if (row.sinceOutage != null) {
            messages = Math.max(messages, date.apply(row.sinceOutage).messages());
        }
        LagIndex.Lag oldest = lagOf(row.passed.get(0), date);
        return new LagIndex.Lag(messages, oldest.millis(), oldest.backlogEntries());
    }

    private Snapshot.Lane describe(Row row, Reason reason, LagIndex.Lag lag) {
        Restraint restraint = connected.get(row.state.owner());
        boolean restrained = restraint != Restraint.NONE && (reason == Reason.NO_PERMITS || reason == Reason.NO_ACK);
        return new Snapshot.Lane(
                row.range,
                Snapshot.label(row.state.owner()),
                Snapshot.label(row.state.nextOwner()),
                row.passed.isEmpty() ? row.state.watermark() : row.passed.get(0).furthest(),
                lag.messages(),
                lag.millis(),
                lag.backlogEntries(),
                reason,
                row.state.retry(),
                row.keysBehind,
                restrained ? restraint : null);
    }

    public Snapshot.KeysBehind keysBehind(Function<LagIndex.Estimate, LagIndex.Lag> ofKey) {
        Map<KeyProgress.Reason, Integer> counts = new EnumMap<>(KeyProgress.Reason.class);
        behind.forEach(key -> counts.merge(key.reason(), 1, Integer::sum));
        return new Snapshot.KeysBehind(
                counts,
                listed.stream()
                        .map(key -> Snapshot.Key.of(key, states.get(key.hash()).owner(), lagOf(key, ofKey)))
                        .toList());
    }

    private LagIndex.Lag lagOf(KeyProgress key, Function<LagIndex.Estimate, LagIndex.Lag> date) {
        return date.apply(Objects.requireNonNull(ofKeys.get(key.key())));
    }
}
