package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What outlives a broker: one segment's log and the subscription's cursor in it. */
final class Segment {
    final long id;
    final List<Entry> entries = new ArrayList<>();
    Cursor cursor;
    boolean sealed;
    boolean deleted;
    boolean hasHadStock;

    /** The last broker to load it, which has fenced all before. */
    LoadedSegment owner;

    private final World world;
    private Offset end;
    private Offset next;

    Segment(World world, long id) {
        this.world = world;
        this.id = id;
        end = Offset.before(world.dice.between(0, 9), 0);
        next = end;
        cursor = new Cursor(end, null, StoredOwners.NONE, 0, Set.of());
        load();
    }

    /** Returns the point after the last entry. */
    Offset end() {
        return end;
    }

    void append(int number, HashRange stamp, long cost, List<Key> keys, Consumer<Message> traits) {
        List<Message> messages = new ArrayList<>();
        for (Key key : keys) {
            messages.add(begin(key, messages.size()));
        }
        messages.forEach(traits);
        messages.forEach(message -> message.complete(message.offset));
        world.trace(() -> "published " + messages + " stamped " + stamp);
        add(new Entry(number, next, stamp, cost, messages, null));
    }

    /** Makes a message that begins in the next entry. */
    Message begin(Key key, int index) {
        return new Message(key, this, new Offset(next.ledger(), next.entry(), index));
    }

    void append(int number, long cost, Entry.Part chunk) {
        Message whole = chunk.whole();
        if (chunk.index() == chunk.count() - 1) {
            whole.complete(next);
        }
        world.trace(() -> "published " + chunk + " at " + next);
        HashRange stamp = new HashRange(whole.key.routedHash(), whole.key.routedHash());
        add(new Entry(number, next, stamp, cost, chunk.index() == 0 ? List.of(whole) : List.of(), chunk));
    }

    private void add(Entry entry) {
        entries.add(entry);
        end = entry.end();
        next = end;
        owner.onLogChanged();
    }

    void rollLedger() {
        next = Offset.before(next.ledger() + world.dice.between(1, 3), 0);
    }

    void seal() {
        sealed = true;
        owner.onLogChanged();
    }

    /** Gives the segment to a broker, preferably one that is running. */
    void load() {
        if (owner != null) {
            rollLedger();
        }
        List<Node> running = world.brokers.stream().filter(Node::isRunning).toList();
        owner = new LoadedSegment(world, this, world.dice.pick(running.isEmpty() ? world.brokers : running));
        world.trace(() -> owner + " is loaded");
    }

    /** Moves the subscription to just before the first entry that was published as {@code number} or later. */
    void seek(int number) {
        Offset point = end;
        for (Entry entry : entries) {
            for (Message message : entry.messages()) {
                message.acknowledged = entry.number() < number;
                message.skipped = message.acknowledged && message.place == null;
                message.committed = false;
            }
            if (entry.chunk() != null
                    && entry.number() >= number
                    && entry.chunk().whole().acknowledged) {
                // The seek has passed its first chunk, so it cannot come between the messages that follow.
                entry.chunk().whole().skipped = true;
            }
            point = entry.number() < number ? point : point.min(entry.start());
        }
        owner.seek(point);
    }

    /** Moves the mark-delete position past an entry, as a TTL, a quota or an operator does. */
    void skipThrough(Entry last) {
        world.trace(() -> "SKIP in " + this + " to " + last.end());
        for (Entry entry : entries.subList(0, entries.indexOf(last) + 1)) {
            entry.messages().forEach(Message::skip);
        }
        owner.cursor.moveFloor(last.end());
        owner.onLogChanged();
    }

    /** The first release's client knows no delays. */
    boolean hasHadEarlierClient() {
        return world.scenario.earlierClientPercent() > 0;
    }

    boolean hasDelays() {
        return world.scenario.keyShared().delayPercent() > 0;
    }

    boolean isDrained() {
        return !cursor.floor().isBefore(end);
    }

    /** Checks that watermarks mark nothing as done that no application has acknowledged. */
    void checkAcknowledged(Watermarks watermarks) {
        List<KeyProgress> keys = watermarks.keys().at(0);
        for (Entry entry : entries) {
            for (Message message : entry.messages()) {
                if (!message.acknowledged && !message.isAbandoned() && isMarkedDone(message, watermarks, keys)) {
                    throw new Violation(
                            Violation.Promise.NO_LOSS,
                            watermarks + " and " + keys + " pass the unacknowledged " + message);
                }
            }
        }
    }

    private static boolean isMarkedDone(Message message, Watermarks watermarks, List<KeyProgress> keys) {
        if (!message.isOrdered()) {
            return message.offset.isBefore(watermarks.floor());
        }
        KeyProgress key = keys.stream()
                .filter(one -> one.key() == message.key.fullHash())
                .findAny()
                .orElse(KeyProgress.doneTo(0, Offset.START));
        for (RingMap.Piece<Mark> lane : watermarks.lanes()) {
            if (lane.range().contains(message.key.routedHash())) {
                Mark mark = key.isBehind() ? lane.value().min(key.from()) : lane.value();
                return message.offset.isBefore(mark.resume())
                        || (message.place != null
                                && message.place.isBefore(mark.passed().max(key.done())));
            }
        }
        throw new Violation(Violation.Promise.NO_LOSS, watermarks + " leave out " + message.key);
    }

    @Override
    public String toString() {
        return "s" + id;
    }
}
