package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.client.internal.member.behind.KeyBehind;
import io.entrybuckets.client.internal.member.behind.Turn;
import io.entrybuckets.client.internal.member.behind.Turns;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.progress.TransactionId;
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
 * <p>Entries are handed over in the order in which they arrive, and take a ticket as they begin. So "acknowledge everything
 * up to this message" pops a prefix, and costs the same with one segment or many. The keys that are behind take their
 * turns in between. The lock of its memberships owns it.
 */
public final class Inbox<M> {
    /** An application that has this many entries unacknowledged is not acknowledging at all. */
    static final int MAX_UNACKNOWLEDGED_ENTRIES = 1_000_000;

    /** For the messages that keys which are behind keep at hand. */
    private static final long MAX_KEPT_BYTES = 32 << 20;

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

    public final Turns<Batch<M>> turns;
    /** The segments that have delayed messages to hand over. */
    final Set<DelayedMessages<M>> withDelayed = new LinkedHashSet<>();

    /** How many delayed entries the application has. */
    int delayedOut;

    private final ArrayDeque<RunDelivery<M>> prefetched = new ArrayDeque<>();

    /** Entries that the application has begun. The last may still be the first of {@link #prefetched}. */
    private final ArrayDeque<Delivery<M>> unacknowledged = new ArrayDeque<>();

    long leaseLosses;
    long evictions;

    /** Counts the times that lanes have stopped or were lost. */
    long stops;

    /** Whether the application takes nothing on purpose. It is then neither stuck nor slow. */
    boolean paused;

    private boolean lastWasBehind;

    /** Where the last message that came from a lane is. */
    private long lastTicket;

    private int lastIndex;
    private long handedMessages;
    private long tickets;
    private long prefetchedMessages;

    private final GivenBack<M> givenBack = new GivenBack<>();

    /** The entries of segments that have no lease, or too many keys behind. They wait aside, so that the other segments' can pass. */
    private final Map<SegmentSession<M>, List<RunDelivery<M>>> parked = new HashMap<>();

    /** The last segment that was seen to have used up its credit. */
    private @Nullable SegmentSession<M> filled;

    public Inbox() {
        this(MAX_KEPT_BYTES);
    }

    public Inbox(long maxKeptBytes) {
        turns = new Turns<>(maxKeptBytes, Batch::heldBytes);
    }

    // ---- The application

    /** Returns the next message, or null. Keys that are behind get every other turn. */
    public @Nullable M poll(long nowMillis) {
        if (!ackQueue.isEmpty()) {
            ackQueue.settle(nowMillis);
        }
        RunDelivery<M> head = head(nowMillis);
        Handed<M> again = turns.keysBehind() > 0 && (head == null || !lastWasBehind) ? takeAnyBehind(nowMillis) : null;
        lastWasBehind = again != null;
        again = again == null ? takeDelayed(nowMillis) : again;
        if (again != null) {
            interrupt(nowMillis);
            begin(again.delivery);

            return again.message;
        } else if (head == null) {
            meter.onWaiting(nowMillis);
            return null;
        }
        return takeFrom(head, nowMillis);
    }

    /** Returns the next message of the lanes, or null. Acknowledge it cumulatively, unless it is left behind. */
    public @Nullable Handed<M> take(long nowMillis) {
        RunDelivery<M> head = head(nowMillis);
        if (head == null) {
            return null;
        }
        Batch<M> batch = head.batch();
        int index = head.next();
        int key = head.keyAt(index);
        return new Handed<>(takeFrom(head, nowMillis), batch, index, head, key);
    }

    /** Returns the next message of a key that is behind, or null. No cumulative acknowledgement covers it. */
    public @Nullable Handed<M> takeBehind(boolean retry, long nowMillis) {
        return handOver(turns.take(retry, nowMillis), nowMillis);
    }

    /** Returns the next message whose delay has run out, or null. No cumulative acknowledgement covers it. */
    public @Nullable Handed<M> takeDelayed(long nowMillis) {
        for (DelayedMessages<M> segment :
                withDelayed.isEmpty() ? List.<DelayedMessages<M>>of() : List.copyOf(withDelayed)) {
            Handed<M> handed = segment.take(nowMillis);
            if (handed != null) {
                count(handed.delivery.session, handed.key, nowMillis);
                return handed;
            }
        }
        return null;
    }

    /** As {@link #takeBehind}, for the message that follows one of the same key. */
    public @Nullable Handed<M> takeAfter(Handed<M> last, long nowMillis) {
        return last.delivery instanceof Redelivery<M> again && again.turn.isOut()
                ? handOver(again.turn.owner().take(), nowMillis)
                : null;
    }

    private @Nullable Handed<M> takeAnyBehind(long nowMillis) {
        boolean retriesFirst = handedMessages % 4 < 2;
        Handed<M> first = takeBehind(retriesFirst, nowMillis);
        return first != null ? first : takeBehind(!retriesFirst, nowMillis);
    }

    @SuppressWarnings("unchecked")
    private @Nullable Handed<M> handOver(@Nullable Turn<Batch<M>> turn, long nowMillis) {
        if (turn == null) {
            return null;
        }
        KeyBehind<Batch<M>> key = turn.owner();
        Redelivery<M> delivery =
                new Redelivery<>((SegmentSession<M>) key.table().host(), turn);
        Batch<M> batch = turn.release();
        int index = turn.place().index();
        M message = batch.message(index, delivery, key.attemptsAt(turn.place()));
        count(delivery.session, key.key(), nowMillis);
        return new Handed<>(message, batch, index, delivery, key.key());
    }

    private void count(SegmentSession<M> session, int key, long nowMillis) {
        handedMessages++;
        if (meter.onHanded(nowMillis)) {
            meter.sample(session.segmentId, KeyProgress.hashOf(key));
        }
    }

    private @Nullable RunDelivery<M> head(long nowMillis) {
        RunDelivery<M> head = prefetched.peek();
        while (head != null && !head.session.mayHandOver(nowMillis)) {
            head = prefetched.peek();
        }
        return head;
    }

    private M takeFrom(RunDelivery<M> head, long nowMillis) {
        boolean started = head.isStarted();
        lastIndex = head.next();
        M message = head.take();
        if (!started) {
            begin(head);
        }
        lastTicket = head.ticket;
        handedMessages++;
        if (meter.onHanded(nowMillis)) {
            meter.sample(head.session.segmentId, KeyProgress.hashOf(head.keyAt(lastIndex)));
        }
        skipSpent(nowMillis);
        return message;
    }

    private void begin(Delivery<M> delivery) {
        delivery.ticket = ++tickets;
        unacknowledged.add(delivery);
    }

    /** Lets something else be handed over before the rest of an entry, which then takes another ticket. */
    private void interrupt(long nowMillis) {
        if (!prefetched.isEmpty() && prefetched.element().isStarted()) {
            recordProgress();
            prefetched.addFirst(prefetched.remove().rest());
            releaseDone(nowMillis);
        }
    }

    public void setPaused(boolean value) {
        paused = value;
    }

    /** Rises whenever messages that have been handed over may no longer be started. */
    public long stops() {
        return stops;
    }

    /** The application is waiting for messages, though it has not polled in vain. */
    public void onWaiting(long nowMillis) {
        meter.onWaiting(nowMillis);
    }

    /** Whether it is pointless to wait for more: about this many messages are ready, or no more can be fetched. */
    public boolean hasReady(int messages) {
        long ready = readyMessages();
        return (ready > 0 || !prefetched.isEmpty())
                && (ready >= messages || (filled != null && filled.credit.isFull()));
    }

    private long readyMessages() {
        RunDelivery<M> head = prefetched.peek();
        long delayed = withDelayed.isEmpty()
                ? 0
                : withDelayed.stream()
                        .mapToLong(DelayedMessages::waitingEntries)
                        .sum();
        return turns.readyKeys() + delayed + (head == null ? 0 : prefetchedMessages - head.next());
    }

    public Figures figures(long nowMillis) {
        return new Figures(
                handedMessages, leaseLosses, evictions, readyMessages(), unacknowledged.size(), stuckMillis(nowMillis));
    }

    long stuckMillis(long nowMillis) {
        if (paused) {
            meter.onWaiting(nowMillis);
        }
        return meter.stuckMillis(!paused && hasReady(1), nowMillis);
    }

    /** Returns how long the next message has waited. If more are waiting at the broker, there is no telling. */
    long queuedMillis(long nowMillis) {
        RunDelivery<M> head = prefetched.peek();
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

    /** Takes a key back to a message that {@link #poll} gave, and has it wait. Its later messages come again too. */
    public void retry(Handed<M> handed, Failure failure, long nowMillis) {
        Delivery<M> delivery = handed.delivery;
        if (handed.index <= delivery.lastAcked() || ackQueue.covers(delivery.ticket, handed.index)) {
            throw new IllegalStateException(
                    "The message has been acknowledged. Call retryLater before you acknowledge it");
        }
        if (delivery.isGood(handed.index, handed.key)) {
            recordProgress();
            boolean isLast = delivery.ticket == lastTicket && handed.index == lastIndex;
            handed.leaveBehind(
                    isLast ? Offset.START : delivery.session.runs.handedOf(KeyProgress.hashOf(handed.key)), false);
            handed.putBack(failure);
            delivery.onFailed(handed.index);
            onLeftBehind(nowMillis);
        }
    }

    /** Must follow when messages have been left behind, since the next in line may be of the same key. */
    public void onLeftBehind(long nowMillis) {
        skipSpent(nowMillis);
        releaseDone(nowMillis);
    }

    // ---- The segments

    void add(RunDelivery<M> delivery, long nowMillis) {
        delivery.run.prefetched++;
        delivery.session.delayed.onEntryAdded();
        List<RunDelivery<M>> aside = parked.get(delivery.session);
        if (aside == null) {
            enqueue(delivery, nowMillis);
        } else {
            aside.add(delivery);
        }
    }

    private void enqueue(RunDelivery<M> delivery, long nowMillis) {
        prefetchedMessages += delivery.places.size();
        prefetched.add(delivery);
        if (delivery.session.credit.isFull()) {
            filled = delivery.session;
        }
        if (prefetched.size() == 1) {
            skipSpent(nowMillis);
        }
    }

    /** Sets aside what a segment has prefetched, and what it still gets.  */
    void park(SegmentSession<M> session, long nowMillis) {
        if (parked.containsKey(session)) {
            return;
        }
        recordProgress();
        List<RunDelivery<M>> aside = new ArrayList<>();
        withdraw(session, delivery -> aside.add(delivery.isStarted() ? delivery.rest() : delivery));
        parked.put(session, aside);
        releaseDone(nowMillis);
        skipSpent(nowMillis);
    }

    boolean isParked(SegmentSession<M> session) {
        return parked.containsKey(session);
    }

    /** Puts a segment's parked entries at the end of the queue. */
    void unpark(SegmentSession<M> session, long nowMillis) {
        List<RunDelivery<M>> aside = parked.remove(session);
        if (aside != null) {
            aside.forEach(delivery -> enqueue(delivery, nowMillis));
        }
    }

    private void withdraw(SegmentSession<M> session, Consumer<RunDelivery<M>> action) {
        prefetched.removeIf(delivery -> {
            if (delivery.session.equals(session)) {
                prefetchedMessages -= delivery.places.size();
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

    /** Returns what each dispatcher must store for a transaction, or null if it cannot acknowledge up to that message. */
    @Nullable
    Map<SegmentSession<M>, PendingAck> partsUpTo(long ticket, int index, TransactionId id, int revision) {
        recordProgress();
        Map<SegmentSession<M>, PendingAck> parts = new LinkedHashMap<>();
        Map<RunProgress, RunDelivery<M>> lastOfRun = new LinkedHashMap<>();
        Map<KeyBehind<?>, Redelivery<M>> lastOfKey = new LinkedHashMap<>();
        for (Delivery<M> delivery : unacknowledged) {
            if (delivery.ticket > ticket) {
                break;
            } else if (delivery.holdsMessages()) {
                if (delivery.isLost()) {
                    return null;
                }
                PendingAck part = parts.computeIfAbsent(
                        delivery.session,
                        session ->
                                new PendingAck(id, revision, new ArrayList<>(), new ArrayList<>(), new ArrayList<>()));
                if (delivery instanceof RunDelivery<M> entry) {
                    lastOfRun.put(entry.run, entry);
                } else if (delivery instanceof Redelivery<M> again && again.turn.isOut()) {
                    lastOfKey.put(again.turn.owner(), again);
                } else if (delivery instanceof DelayedDelivery<M> delayed && delayed.isGood(0, 0)) {
                    part.delayed().addAll(delayed.due.entries);
                }
            }
        }
        lastOfRun.forEach((run, last) -> run.reportIfAcked(
                last.pointAfter(last.ticket == ticket ? index : Integer.MAX_VALUE),
                requireNonNull(parts.get(last.session)).progress()));
        lastOfKey.forEach((key, last) -> requireNonNull(parts.get(last.session))
                .keys()
                .add(KeyProgress.doneTo(key.key(), last.turn.after().passed())));
        return parts.keySet().stream().allMatch(session -> session.keys.listAll()) ? parts : null;
    }

    /** Whether the application has a message that it has not acknowledged. */
    public boolean holdsMessages() {
        return turns.hasAnyOut() || delayedOut > 0 || holdsAfter(0, 0);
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
                return delivery.session.equals(session) && delivery instanceof RunDelivery<M> entry
                        ? entry.run.id
                        : SegmentReport.NO_RUN;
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
        for (RunDelivery<M> head = prefetched.peek(); head != null && !head.hasNext(); head = prefetched.peek()) {
            prefetched.remove().recordHanded();
            if (!head.isStarted()) {
                // It had nothing for us, yet its run has passed it only once all before it is acknowledged.
                begin(head);
            }
            prefetchedMessages -= head.places.size();
            retire(head);
            releaseDone(nowMillis);
            head.session.onConsumed(nowMillis);
        }
    }

    /** Lets go of the oldest entries if they wait for no acknowledgement. No entry has ticket 0. */
    private void releaseDone(long nowMillis) {
        apply(0, 0, nowMillis);
    }

    private void retire(RunDelivery<M> delivery) {
        delivery.close();
        delivery.run.prefetched--;
        delivery.session.delayed.onEntryRetired();
        delivery.session.credit.giveBack(delivery.permits, delivery.cost);
    }
}
