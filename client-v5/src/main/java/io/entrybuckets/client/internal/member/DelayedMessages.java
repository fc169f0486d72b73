package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.wire.KeyNotice;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The delayed messages of one segment, from when the dispatcher sends them until it knows what has become of them.
 *
 * <p>It sends each when it is due, apart from any run. One that has failed, or whose lane stops before it is handed over, goes back
 * to the dispatcher, so nothing waits here for long.
 */
final class DelayedMessages<M> {
    /** For so many messages that have failed, the attempts are kept. */
    private static final int MAX_FAILED = 100_000;

    /** No attempt counts in an outage, so no back-off grows. */
    private static final int OUTAGE_WAIT_MILLIS = 1_000;

    private static final int MAX_BUSY_RANGES = 64;

    /** Whose a {@link Due} is. */
    enum State {
        HELD,
        /** A transaction has failed. */
        GIVEN_BACK,
        LOST,
        OVER
    }

    /** One message: an entry, or all its chunks. */
    static final class Due {
        final List<Offset> entries = new ArrayList<>(1);
        final int hash;
        State state = State.HELD;
        private boolean handed;

        private Due(int hash) {
            this.hash = hash;
        }
    }

    /** It waits until so many entries of the runs have left the inbox, since those may hold earlier messages of its key. */
    private record Waiting<M>(Due due, Batch<M> batch, long afterEntries) {}

    private final SegmentSession<M> session;
    private final Inbox<M> inbox;
    private final Map<Offset, Due> held = new LinkedHashMap<>();
    private final ArrayDeque<Waiting<M>> waiting = new ArrayDeque<>();
    private final Chunks<M> chunks = new Chunks<>();
    private final Map<String, Due> unfinished = new HashMap<>();

    /** By entry, the one that has failed longest ago first. */
    private final Map<Offset, Integer> attempts = new LinkedHashMap<>();

    private final ArrayDeque<DelayReport.Outcome> unconfirmed = new ArrayDeque<>();

    /** How many of those each entry has. */
    private final Map<Offset, Integer> unconfirmedOf = new HashMap<>();

    private long lastOutcome;
    private long entriesAdded;
    private long entriesRetired;

    DelayedMessages(SegmentSession<M> session, Inbox<M> inbox) {
        this.session = session;
        this.inbox = inbox;
    }

    // ---- From the dispatcher

    void add(Batch<M> batch) {
        if (admit(batch)) {
            enqueue(hold(new Due(batch.outerHash()), batch.start()), batch);
        }
    }

    void add(Chunk<M> chunk, long nowMillis) {
        if (admit(chunk.entry())) {
            Due due = hold(
                    unfinished.computeIfAbsent(
                            chunk.messageId(), id -> new Due(chunk.entry().outerHash())),
                    chunk.entry().start());
            Batch<M> batch = chunks.add(chunk, nowMillis);
            if (chunks.isUnfinished(chunk.messageId())) {
                release(batch);
            } else {
                unfinished.remove(chunk.messageId());
                enqueue(due, batch);
            }
        }
    }

    /** An entry comes twice if its lane was lost and regained while a word about it was on its way. Then the last word decides. */
    private boolean admit(Batch<M> batch) {
        boolean known = held.containsKey(batch.start()) || unconfirmedOf.containsKey(batch.start());
        if (known) {
            release(batch);
        }
        return !known;
    }

    private Due hold(Due due, Offset entry) {
        due.entries.add(entry);
        held.put(entry, due);
        return due;
    }

    private void enqueue(Due due, Batch<M> batch) {
        if (batch.size() == 0) {
            release(batch);
            acknowledge(due);
        } else {
            waiting.add(new Waiting<>(due, batch, entriesAdded));
            inbox.withDelayed.add(this);
        }
    }

    boolean isOverfull() {
        return chunks.isOverfull();
    }

    /** Follows a notice, once the session has. */
    void onNotice(SegmentNotice notice, KeyNotice told, long nowMillis) {
        while (lastOutcome - unconfirmed.size() < Math.min(told.lastOutcome(), lastOutcome)) {
            unconfirmedOf.computeIfPresent(
                    unconfirmed.remove().entry(), (entry, count) -> count == 1 ? null : count - 1);
        }
        waiting.stream()
                .map(Waiting::due)
                .filter(due -> !session.claims.flowing.contains(due.hash))
                .toList()
                .forEach(due -> putBack(due, 0, State.OVER));
        if (!told.owesDelayed() && chunks.abandon(notice, nowMillis)) {
            unfinished.keySet().stream()
                    .filter(id -> !chunks.isUnfinished(id))
                    .toList()
                    .forEach(id -> acknowledge(requireNonNull(unfinished.remove(id))));
        }
        if (!waiting.isEmpty()) {
            inbox.withDelayed.add(this);
        }
    }

    // ---- From the inbox

    void onEntryAdded() {
        entriesAdded++;
    }

    void onEntryRetired() {
        entriesRetired++;
    }

    int waitingEntries() {
        return waiting.size();
    }

    /** Returns the next message, or null. If it is a notice that they wait for, the inbox forgets them until then. */
    @Nullable
    Handed<M> take(long nowMillis) {
        Waiting<M> first = waiting.element();
        if (!session.hasLease(nowMillis) || inbox.isParked(session)) {
            inbox.withDelayed.remove(this);
            return null;
        } else if (entriesRetired < first.afterEntries()) {
            return null;
        }
        DelayedDelivery<M> delivery = new DelayedDelivery<>(session, first.due());
        M message = first.batch().message(0, delivery, attemptsAt(first.due()));
        first.due().handed = true;
        inbox.delayedOut++;
        stopWaiting(first.due());
        session.onConsumed(nowMillis);
        return new Handed<>(message, first.batch(), 0, delivery);
    }

    int attemptsAt(Due due) {
        return attempts.getOrDefault(due.entries.get(0), 0);
    }

    /** Acknowledges a message, if it is in that state. */
    void finish(Due due, State expected) {
        if (due.state == expected) {
            // It may have come again since it was given back.
            Optional.ofNullable(held.get(due.entries.get(0))).ifPresent(present -> end(present, State.OVER));
            acknowledge(due);
        }
    }

    /** Has a message come again. */
    void putBack(Due due, @Nullable Failure failure, long nowMillis) {
        if (due.state == State.HELD && failure != null) {
            attempts.remove(due.entries.get(0));
            attempts.put(due.entries.get(0), failure.attempts());
            if (attempts.size() > MAX_FAILED) {
                attempts.remove(attempts.keySet().iterator().next());
            }
            putBack(
                    due,
                    Math.max(failure.inOutage() ? OUTAGE_WAIT_MILLIS : 0, failure.dueAtMillis() - nowMillis),
                    State.OVER);
        } else if (due.state == State.HELD) {
            putBack(due, 0, State.OVER);
        }
    }

    // ---- From the session

    /** The session has ended. The next one tells the dispatcher what the application still has, and all else comes again. */
    void stop() {
        dropUnfinished(Ranges.ALL).forEach(due -> end(due, State.OVER));
        waiting.stream().map(Waiting::due).toList().forEach(due -> end(due, State.OVER));
    }

    /** Only after {@link #stop}. */
    void giveBack() {
        heldNow().forEach(due -> end(due, State.GIVEN_BACK));
    }

    /** The dispatcher is told, since it may have given the member the same lanes again at once. */
    void lose(Ranges gone) {
        dropUnfinished(gone);
        heldNow().stream().filter(due -> gone.contains(due.hash)).forEach(due -> putBack(due, 0, State.LOST));
    }

    /** After a seek, no outcome counts. */
    void loseAll() {
        lose(Ranges.ALL);
        held.clear();
        unconfirmed.clear();
        unconfirmedOf.clear();
        attempts.clear();
    }

    /** Returns the stopped ranges of which the application has a message. */
    Ranges busy() {
        return held.isEmpty()
                ? Ranges.NONE
                : Ranges.around(
                                held.values().stream()
                                        .filter(due -> due.handed)
                                        .mapToInt(due -> due.hash)
                                        .filter(hash -> !session.claims.flowing.contains(hash)),
                                MAX_BUSY_RANGES)
                        .minus(session.claims.flowing);
    }

    boolean isIdle() {
        return held.isEmpty() && unconfirmed.isEmpty();
    }

    DelayReport report(long incarnation, boolean beforeHello) {
        return lastOutcome == 0 && held.isEmpty()
                ? DelayReport.NONE
                : new DelayReport(
                        incarnation,
                        lastOutcome,
                        List.copyOf(unconfirmed),
                        beforeHello
                                ? heldNow().stream()
                                        .flatMap(due -> due.entries.stream())
                                        .toList()
                                : List.of());
    }

    // ---- Outcomes

    private void acknowledge(Due due) {
        end(due, State.OVER);
        attempts.remove(due.entries.get(0));

        tell(due, DelayReport.Outcome.ACKNOWLEDGED);
    }

    private void putBack(Due due, long inMillis, State next) {
        end(due, next);
        tell(due, inMillis);
    }

    private void tell(Due due, long againInMillis) {
        due.entries.forEach(entry -> unconfirmed.add(new DelayReport.Outcome(entry, againInMillis)));
        due.entries.forEach(entry -> unconfirmedOf.merge(entry, 1, Integer::sum));
        lastOutcome += due.entries.size();
        session.onNews(false);
    }

    private void end(Due due, State next) {
        if (due.state == State.HELD) {
            due.entries.forEach(held::remove);
            if (due.handed) {
                inbox.delayedOut--;
            } else {
                stopWaiting(due);
            }
        }
        due.state = next;
    }

    private void stopWaiting(Due due) {
        for (Iterator<Waiting<M>> rest = waiting.iterator(); rest.hasNext(); ) {
            Waiting<M> one = rest.next();
            if (one.due().equals(due)) {
                rest.remove();
                release(one.batch());
                break;
            }
        }
        if (waiting.isEmpty()) {
            inbox.withDelayed.remove(this);
        }
    }

    private List<Due> heldNow() {
        return held.values().stream().distinct().toList();
    }

    private List<Due> dropUnfinished(Ranges ranges) {
        List<Due> dropped = unfinished.values().stream()
                .filter(due -> ranges.contains(due.hash))
                .toList();
        unfinished.values().removeAll(dropped);
        chunks.restrictTo(Ranges.ALL.minus(ranges));
        return dropped;
    }

    private void release(Batch<M> batch) {
        session.credit.giveBack(batch.permits(), batch.cost());
    }
}
