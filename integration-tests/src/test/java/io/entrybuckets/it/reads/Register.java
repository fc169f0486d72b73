package io.entrybuckets.it.reads;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The history of one key as a register, in which no value is written twice. That makes linearizability quick to decide
 * (Gibbons and Korach, "Testing shared memories"): each value has a stretch of time in which it must have been the
 * current one, or else one within which it must have been so for a moment.
 */
final class Register {
    /** What a read gives for a key that has not been written. */
    static final String NOTHING = "";

    private record Operation(String value, long start, long end) {}

    /** From the earliest end to the latest start among a value's write and reads. */
    private record Zone(String value, long firstEnd, long lastStart) {
        boolean isHeldThroughout() {
            return firstEnd < lastStart;
        }
    }

    private final Map<String, Operation> writes =
            new HashMap<>(Map.of(NOTHING, new Operation(NOTHING, Long.MIN_VALUE, Long.MIN_VALUE)));
    private final List<Operation> reads = new ArrayList<>();

    /** A write that has failed may still take effect, so it ends at {@link Long#MAX_VALUE}. */
    synchronized void wrote(String value, long start, long end) {
        writes.put(value, new Operation(value, start, end));
    }

    synchronized void read(String value, long start, long end) {
        reads.add(new Operation(value, start, end));
    }

    synchronized boolean hasWritten(String value) {
        return writes.containsKey(value);
    }

    /** Returns why no order of the operations explains the reads, if none does. */
    synchronized Optional<String> violation() {
        Map<String, Zone> zones = new HashMap<>();
        writes.values().forEach(write -> zones.put(write.value, new Zone(write.value, write.end, write.start)));
        for (Operation read : reads) {
            Operation write = writes.get(read.value);
            if (write == null || read.end < write.start) {
                return Optional.of("'" + read.value + "' was read before anyone wrote it");
            }
            zones.compute(
                    read.value,
                    (value, zone) ->
                            new Zone(value, Math.min(zone.firstEnd, read.end), Math.max(zone.lastStart, read.start)));
        }
        TreeMap<Long, Zone> held = new TreeMap<>();
        for (Zone zone : zones.values().stream()
                .filter(Zone::isHeldThroughout)
                .sorted(Comparator.comparingLong(Zone::firstEnd))
                .toList()) {
            if (!held.isEmpty() && zone.firstEnd < held.lastEntry().getValue().lastStart) {
                return clash(held.lastEntry().getValue(), zone);
            }
            held.put(zone.firstEnd, zone);
        }
        for (Zone zone : zones.values()) {
            Map.Entry<Long, Zone> around = held.lowerEntry(zone.lastStart);
            if (!zone.isHeldThroughout() && around != null && zone.firstEnd < around.getValue().lastStart) {
                return clash(around.getValue(), zone);
            }
        }
        return Optional.empty();
    }

    private static Optional<String> clash(Zone one, Zone other) {
        return Optional.of("both must have been current at once: " + one + " and " + other);
    }
}
