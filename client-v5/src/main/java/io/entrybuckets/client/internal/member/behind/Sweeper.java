package io.entrybuckets.client.internal.member.behind;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Sweep;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides what one segment's dispatcher is asked to send again. One sweep is under way at a time, in parts. It starts
 * where one key needs it to, and every key that waits further on rides along.
 */
final class Sweeper<T> {
    private static final int MAX_RANGES = 64;

    /** After so many parts, a key that waits further back gets its chance. */
    private static final int PARTS_PER_TURN = 4;

    private final Turns<T> turns;

    /** The keys that need a sweep, in the order in which they came to. */
    private final Set<KeyBehind<T>> hungry = new LinkedHashSet<>();

    private List<KeyBehind<T>> riders = List.of();
    private @Nullable KeyBehind<T> lead;

    private @Nullable Sweep part;
    private int parts;
    private int partsInAll;
    private boolean earliestLeads;
    private boolean awaitsRoom;

    Sweeper(Turns<T> turns) {
        this.turns = turns;
    }

    /** Returns whether a sweep should now be asked for. */
    boolean place(KeyBehind<T> key, boolean admitted) {
        boolean isHungry = admitted && turns.isHungry(key);
        boolean news = KeysBehind.put(hungry, key, isHungry) && isHungry;
        return part == null && (awaitsRoom ? !turns.isFull() : news);
    }

    /** Returns the part that is under way, or begins a sweep if some key needs one. */
    @Nullable
    Sweep request(Collection<KeyBehind<T>> keys) {
        awaitsRoom = false;
        if (part != null || hungry.isEmpty()) {
            return part;
        }
        turns.makeRoom();
        awaitsRoom = turns.isFull();
        if (!awaitsRoom) {
            hungry.removeIf(key -> !turns.isHungry(key));
            // Starting at the earliest serves the most keys at once, and taking turns lets none starve.
            earliestLeads = !earliestLeads;
            (earliestLeads
                            ? hungry.stream().min(Comparator.comparing(Sweeper::startOf))
                            : hungry.stream().findFirst())
                    .ifPresent(first -> begin(first, keys));
        }
        return part;
    }

    private void begin(KeyBehind<T> first, Collection<KeyBehind<T>> keys) {
        Offset from = startOf(first);
        List<KeyBehind<T>> served =
                hungry.stream().filter(key -> !startOf(key).isBefore(from)).toList();
        Ranges ranges = Ranges.around(served.stream().mapToInt(KeyBehind::hash), MAX_RANGES);
        Offset to = served.stream()
                .map(key -> requireNonNull(key.shown))
                .reduce(Offset::max)
                .orElseThrow();
        riders = keys.stream()
                .filter(key -> key.hasMissed()
                        && ranges.contains(key.hash())
                        && !startOf(key).isBefore(from))
                .toList();
        riders.forEach(key -> key.riding = true);
        hungry.remove(first);
        lead = first;
        first.leads = true;
        parts = 0;
        part = new Sweep(++partsInAll, ranges, from, to);
    }

    /**
     * A part has brought all that lies before a point. Returns whether the sweep goes on.
     *
     * @param markOf gives that point for a hash, which may be amid the chunks of one of its messages
     */
    boolean onSwept(Offset point, IntFunction<Mark> markOf) {
        Sweep last = part;
        if (last == null) {
            return false;
        }
        boolean needed = false;
        for (KeyBehind<T> key : riders) {
            if (key.riding) {
                key.next = requireNonNull(key.next).max(markOf.apply(key.hash()));
                key.table.update(key);
                needed |= key.riding && startOf(key).compareTo(point) <= 0 && turns.isHungry(key);
            }
        }
        // However many parts a message of the leading key takes to find or to join, it gets one.
        boolean starving = lead != null && lead.riding && lead.leads;
        if (point.isBefore(last.to()) && (starving || (needed && ++parts < PARTS_PER_TURN))) {
            part = new Sweep(++partsInAll, last.ranges(), point, last.to());
        } else {
            cancel();
        }
        return part != null;
    }

    void cancel() {
        List<KeyBehind<T>> former = riders;
        riders = List.of();
        lead = null;
        part = null;
        for (KeyBehind<T> key : former) {
            key.riding = false;
            key.leads = false;
            key.table.update(key);
        }
    }

    boolean hasWork() {
        return part != null || !hungry.isEmpty();
    }

    private static Offset startOf(KeyBehind<?> key) {
        return requireNonNull(key.next).resume().entryStart();
    }
}
