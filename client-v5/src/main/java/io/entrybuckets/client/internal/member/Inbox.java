package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Retry;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one queue between the network and the application, for all segments of all topics that a consumer reads.
 *
 * <p>Entries take a ticket as they arrive and are handed over in that order. So "acknowledge everything up to this
 * message" pops a prefix, and costs the same with one segment or many. The lock of its memberships owns it.
 */
public final class Inbox<M> {
    /** An application that has this many entries unacknowledged is not acknowledging at all. */
    static final int MAX_UNACKNOWLEDGED_ENTRIES = 1_000_000;

    /** What a consumer's metrics show. The first three are totals. */
    public record Figures(
            long handedMessages,
            long leaseLosses,
            long evictions,
            long prefetchedMessages,
            int unacknowledgedEntries,
            long stuckMillis) {}

    final LoadMeter meter = new LoadMeter();
    final AckQueue<M> ackQueue = new AckQueue<>(this);

    private final ArrayDeque<Delivery<M>> prefetched = new ArrayDeque<>();

    /** Entries that the application has begun. The last may still be the first of {@link #prefetched}. */
    private final ArrayDeque<Delivery<M>> unacknowledged = new ArrayDeque<>();

    long leaseLosses;
    long evictions;
    private long handedMessages;
    private long tickets;
    private long prefetchedMessages;

    private final GivenBack<M> givenBack = new GivenBack<>();

    /** The entries of segments that have no lease. They wait aside, so that the other segments' can pass. */
    private final Map<SegmentSession<M>, List<Delivery<M>>> parked = new HashMap<>();

    /** The last segment that was seen to have used up its credit. */
    private @Nullable SegmentSession<M> filled;

    // ---- The application

    /** Returns the next message, or null. */
    public @Nullable M poll(long nowMillis) {
        if (!ackQueue.isEmpty()) {
            ackQueue.settle(nowMillis);
        }
        Delivery<M> head = prefetched.peek();
        while (head != null && !head.session.checkLease(nowMillis)) {
            head = prefetched.peek();
        }
        if (head == null) {
            meter.onWaiting(nowMillis);
            return null;
        }
        boolean started = head.isStarted();
        M message = head.take();
        if (!started) {
            unacknowledged.add(head);
        }
        handedMessages++;
        if (meter.onHanded(nowMillis)) {
            meter.sample(head.session.segmentId, head.hashOfLastHanded());
        }
        skipSpent(nowMillis);
        return message;
    }

    /** The application is waiting for messages, though it has not polled in vain. */
    public void onWaiting(long nowMillis) {
        meter.onWaiting(nowMillis);
    }

    /** Whether it is pointless to wait for more: about this many messages are ready, or no more can be fetched. */
    public boolean hasReady(int messages) {
        return !prefetched.isEmpty() && (readyMessages() >= messages || (filled != null && filled.credit.isFull()));
    }

    private long readyMessages() {
        Delivery<M> head = prefetched.peek();
        return head == null ? 0 : prefetchedMessages - head.size + head.remaining();
    }

    public Figures figures(long nowMillis) {
        return new Figures(
                handedMessages,
                leaseLosses,
                evictions,
                readyMessages(),
                unacknowledged.size(),
                meter.stuckMillis(hasReady(1), nowMillis));
    }

    /** Returns how long the next message has waited. If more are waiting at the broker, there is no telling. */
    long queuedMillis(long nowMillis) {
        Delivery<M> head = prefetched.peek();
        if (head == null) {
            return 0;
        }
        return head.session.credit.mayHaveBacklog() ? Long.MAX_VALUE : nowMillis - head.arrivedAtMillis;
    }

    /** Returns why nothing more may be handed over before an acknowledgement, or null. */
    public @Nullable String whyOverfull() {
        return unacknowledged.size() < MAX_UNACKNOWLEDGED_ENTRIES
                ? null
                : MAX_UNACKNOWLEDGED_ENTRIES + " entries are unacknowledged";
    }

    /** Acknowledges a message and everything that was handed over before it, at once or when a transaction commits. */
    public void acknowledge(long ticket, int index, @Nullable Transaction transaction, long nowMillis) {
        if (!ackQueue.isEmpty()) {
            ackQueue.settle(nowMillis);
        }
        Delivery<M> oldest = unacknowledged.peek();
        if (givenBack.covers(ticket)) {
            if (transaction == null) {
                givenBack.acknowledge(ticket, index, nowMillis);
            } else {
                transaction.fail(
                        "the message was handed over before an earlier transaction failed, and will come again");
            }
        } else if (transaction == null && ackQueue.isEmpty()) {
            apply(ticket, index, nowMillis);
        } else if (oldest != null) {
            ackQueue.add(ticket, index, transaction);
            ackQueue.settle(nowMillis);
            oldest.session.wakeAt(nowMillis);
        }
    }

    /**
     * Takes a hash back to a message, and has it wait. Later messages of the hash that were handed over come again too.
     *
     * @return false if too many hashes wait already, in which case nothing has changed
     */
    public boolean retry(Delivery<M> delivery, int index, int hash, int failures, long delayMillis, long nowMillis) {
        if (delivery.isAcknowledged(index) || ackQueue.covers(delivery.ticket, index)) {
            throw new IllegalStateException(
                    "The message has been acknowledged. Call retryLater before you acknowledge it");
        }
        if (!delivery.isGood(index, hash)) {
            return true;
        }
        Attempt attempt = new Attempt(delivery.routed(hash), delivery.offsetOf(index), failures);
        Retry retry = new Retry(delivery.run.id, attempt, delayMillis);
        if (!delivery.session.retry(retry, delivery.before(index), nowMillis)) {
            return false;
        }
        delivery.onFailed(index);
        releaseDone(nowMillis);
        return true;
    }

    public Standing standingOf(Delivery<M> delivery, int index, int hash, long nowMillis) {
        if (!delivery.isGood(index, hash)) {
            return Standing.VOID;
        }
        return delivery.session.hasLease(nowMillis) ? Standing.GOOD : Standing.UNKNOWN;
    }

    // ---- The segments

    void add(SegmentSession<M> session, RunProgress run, Batch<M> batch, @Nullable Offset cap, long nowMillis) {
        run.prefetched++;
        Delivery<M> delivery = new Delivery<>(++tickets, session, run, batch, cap, nowMillis);
        List<Delivery<M>> aside = parked.get(session);
        if (aside == null) {
            enqueue(delivery, nowMillis);
        } else {
            aside.add(delivery);
        }
    }

    private void enqueue(Delivery<M> delivery, long nowMillis) {
        prefetchedMessages += delivery.size;
        prefetched.add(delivery);
        if (delivery.session.credit.isFull()) {
            filled = delivery.session;
        }
        if (prefetched.size() == 1) {
            skipSpent(nowMillis);
        }
    }

    /** Sets aside what a segment has prefetched, and what it still gets. Returns false if that is so already. */
    boolean park(SegmentSession<M> session, long nowMillis) {
        if (parked.containsKey(session)) {
            return false;
        }
        recordProgress();
        List<Delivery<M>> aside = new ArrayList<>();
        withdraw(session, delivery -> aside.add(delivery.isStarted() ? delivery.rest(delivery.ticket) : delivery));
        parked.put(session, aside);
        releaseDone(nowMillis);
        skipSpent(nowMillis);
        return true;
    }

    /** Puts a segment's parked entries at the end of the queue, so they take new tickets. */
    void unpark(SegmentSession<M> session, long nowMillis) {
        List<Delivery<M>> aside = parked.remove(session);
        if (aside != null) {
            aside.forEach(delivery -> enqueue(delivery.rest(++tickets), nowMillis));
        }
    }

    private void withdraw(SegmentSession<M> session, Consumer<Delivery<M>> action) {
        prefetched.removeIf(delivery -> {
            if (delivery.session.equals(session)) {
                prefetchedMessages -= delivery.size;
                action.accept(delivery);
                return true;
            }
            return false;
        });
    }

    void apply(long ticket, int index, long nowMillis) {
        for (Delivery<M> oldest = unacknowledged.peek(); oldest != null; oldest = unacknowledged.peek()) {
            if (oldest.ticket <= ticket) {
                oldest.acknowledge(oldest.ticket == ticket ? index : Integer.MAX_VALUE);
                oldest.session.onProgress(nowMillis);
            }
            if (!oldest.isDone()) {
                return;
            }
            unacknowledged.remove().recordAcked();
            oldest.session.onProgress(nowMillis);
        }
    }

    /** Returns what acknowledging up to a message would do, or null if that covers one whose lane has been lost. */
    @Nullable
    Map<SegmentSession<M>, List<Progress>> progressUpTo(long ticket, int index) {
        recordProgress();
        Map<RunProgress, Delivery<M>> lastOfRun = new LinkedHashMap<>();
        for (Delivery<M> delivery : unacknowledged) {
            if (delivery.ticket > ticket) {
                break;
            } else if (delivery.holdsMessages()) {
                if (delivery.lost) {
                    return null;
                }
                lastOfRun.put(delivery.run, delivery);
            }
        }
        Map<SegmentSession<M>, List<Progress>> progress = new LinkedHashMap<>();
        lastOfRun.forEach((run, last) -> run.reportIfAcked(
                last.pointAfter(last.ticket == ticket ? index : Integer.MAX_VALUE),
                progress.computeIfAbsent(last.session, session -> new ArrayList<>())));
        return progress;
    }

    /** Whether the application has a message that it has not acknowledged. */
    public boolean holdsMessages() {
        return holdsAfter(0, 0);
    }

    /** Whether the application holds a message that was handed over after this one. */
    boolean holdsAfter(long ticket, int index) {
        return unacknowledged.stream()
                .anyMatch(delivery -> delivery.holdsMessages()
                        && (delivery.ticket > ticket || (delivery.ticket == ticket && delivery.wasHandedAfter(index))));
    }

    /** Gives back everything that is unacknowledged. It will be delivered again. */
    void rewind(long nowMillis) {
        Set<SegmentSession<M>> sessions = new LinkedHashSet<>();
        unacknowledged.forEach(delivery -> sessions.add(delivery.session));
        givenBack.replace(List.copyOf(unacknowledged));
        sessions.forEach(session -> session.stopAll(nowMillis));
        recordProgress();
        unacknowledged.removeIf(delivery -> sessions.contains(delivery.session));
        sessions.forEach(session -> session.rewind(nowMillis));
        releaseDone(nowMillis);
    }

    /** Brings the runs up to date with the entries that are partly handed over or partly acknowledged. */
    void recordProgress() {
        if (!prefetched.isEmpty() && prefetched.peek().isStarted()) {
            prefetched.peek().recordHanded();
        }
        if (!unacknowledged.isEmpty()) {
            unacknowledged.peek().recordAcked();
        }
    }

    /** Returns a segment's entries of which the application has an unacknowledged message. */
    Stream<Delivery<M>> heldIn(SegmentSession<M> session) {
        return unacknowledged.stream().filter(delivery -> delivery.session.equals(session) && delivery.holdsMessages());
    }

    /** Returns the run of the oldest unacknowledged message, if that is in a segment. All others may merely wait for it. */
    long oldestRunIn(SegmentSession<M> session) {
        for (Delivery<M> delivery : unacknowledged) {
            if (delivery.holdsMessages()) {
                return delivery.session.equals(session) ? delivery.run.id : SegmentReport.NO_RUN;
            }
        }
        return SegmentReport.NO_RUN;
    }

    /** Drops what a segment has prefetched. Its runs must have been stopped. */
    void drop(SegmentSession<M> session, long nowMillis) {
        withdraw(session, this::retire);
        Optional.ofNullable(parked.remove(session)).ifPresent(aside -> aside.forEach(this::retire));
        releaseDone(nowMillis);
        skipSpent(nowMillis);
    }

    /** Moves on until the first entry has a message to hand over. Must follow every change to a run's ranges. */
    void skipSpent(long nowMillis) {
        for (Delivery<M> head = prefetched.peek(); head != null && !head.hasNext(); head = prefetched.peek()) {
            prefetched.remove().recordHanded();
            if (!head.isStarted()) {
                // It had nothing for us, yet its run has passed it only once all before it is acknowledged.
                unacknowledged.add(head);
            }
            prefetchedMessages -= head.size;
            retire(head);
            releaseDone(nowMillis);
            head.session.onConsumed(nowMillis);
        }
    }

    /** Lets go of the oldest entries if they wait for no acknowledgement. No entry has ticket 0. */
    private void releaseDone(long nowMillis) {
        apply(0, 0, nowMillis);
    }

    private void retire(Delivery<M> delivery) {
        delivery.close();
        delivery.run.prefetched--;
        delivery.session.credit.giveBack(delivery.permits, delivery.cost);
    }
}
