package io.entrybuckets.broker.internal.status;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Counts the entries that go to several owners, and finds the producers that write most of them. */
public final class SlowPathMeter {
    static final int MAX_PRODUCERS = 8;
    static final int PERIOD_MILLIS = 60_000;

    /** More than are shown, so that a crowd of small producers does not push the large ones out. */
    private static final int MAX_TRACKED = 8 * MAX_PRODUCERS;

    private static final int MAX_NAME_CHARS = 256;

    private static final class Period {
        final Map<String, long[]> byProducer = new HashMap<>();
        long entries;
        long slowEntries;
    }

    /** The first hash of each stretch whose owner is not that of the stretch before. */
    private int[] cuts = {};

    private Period current = new Period();
    private Period previous = new Period();
    private long periodStartMillis = Time.LONG_AGO;
    private long entries;
    private long slowEntries;

    public void onOwners(StoredOwners owners) {
        SortedMap<Integer, Long> byStart = new TreeMap<>();
        owners.owners()
                .forEach(owner -> owner.ranges().list().forEach(range -> byStart.put(range.start(), owner.memberId())));
        List<Integer> found = new ArrayList<>();
        long before = StoredOwners.NOBODY;
        for (Map.Entry<Integer, Long> stretch : byStart.entrySet()) {
            if (before != StoredOwners.NOBODY && before != stretch.getValue()) {
                found.add(stretch.getKey());
            }
            before = stretch.getValue();
        }
        cuts = found.stream().mapToInt(Integer::intValue).toArray();
    }

    /** Comes before the entries of each read. */
    public void onTime(long nowMillis) {
        if (nowMillis >= periodStartMillis + PERIOD_MILLIS) {
            previous = nowMillis < periodStartMillis + 2 * PERIOD_MILLIS ? current : new Period();
            current = new Period();
            periodStartMillis = nowMillis;
        }
    }

    /** Returns whether the entry is on the slow path, in which case {@link #blame} should follow. */
    public boolean onEntry(HashRange stamp) {
        entries++;
        current.entries++;
        int found = Arrays.binarySearch(cuts, stamp.start());
        int nextCut = found >= 0 ? found + 1 : -found - 1;
        boolean slow = nextCut < cuts.length && cuts[nextCut] <= stamp.end();
        if (slow) {
            slowEntries++;
            current.slowEntries++;
        }
        return slow;
    }

    /** When the table is full, a new name costs every other one a count. So a count is never too high. */
    public void blame(String producer) {
        String name = producer.substring(0, Math.min(producer.length(), MAX_NAME_CHARS));
        Map<String, long[]> counts = current.byProducer;
        if (counts.size() < MAX_TRACKED || counts.containsKey(name)) {
            counts.computeIfAbsent(name, unused -> new long[1])[0]++;
        } else {
            counts.values().removeIf(count -> --count[0] == 0);
        }
    }

    public Snapshot.SlowPath recent(long nowMillis) {
        onTime(nowMillis);
        Map<String, Long> counts = new TreeMap<>();
        for (Period period : List.of(previous, current)) {
            period.byProducer.forEach((name, count) -> counts.merge(name, count[0], Long::sum));
        }
        return new Snapshot.SlowPath(
                previous.entries + current.entries,
                previous.slowEntries + current.slowEntries,
                counts.entrySet().stream()
                        .map(count -> new Snapshot.Producer(count.getKey(), count.getValue()))
                        .sorted(Comparator.comparingLong(Snapshot.Producer::slowEntries)
                                .reversed())
                        .limit(MAX_PRODUCERS)
                        .toList());
    }

    public long entries() {
        return entries;
    }

    public long slowEntries() {
        return slowEntries;
    }
}
