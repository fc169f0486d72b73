package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.PendingAck;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgements that wait for a transaction: their own, or an earlier one.
 *
 * <p>An acknowledgement covers everything before it, so they take effect in order. A transaction may commit once it is
 * first in line and every dispatcher has stored its part. When one fails, so do those behind it, and the member goes
 * back to its last acknowledgement.
 */
final class AckQueue<M> {
    static final int MAX_ACKS = 1_000;

    private static final class Ack<M> {
        final @Nullable Transaction transaction;
        long ticket;
        int index;
        int revision;

        /** What each dispatcher is told. Out of date from a new revision until the next {@link #flush}. */
        Map<SegmentSession<M>, PendingAck> parts = Map.of();

        boolean stale;
        final Set<SegmentSession<M>> storedBy = new HashSet<>();
        Transaction.State told = Transaction.State.OPEN;

        Ack(@Nullable Transaction transaction) {
            this.transaction = transaction;
        }

        boolean isIn(@Nullable Transaction other) {
            return transaction == null
                    ? other == null
                    : other != null && transaction.id().equals(other.id());
        }

        Transaction.State state() {
            return transaction == null
                    ? Transaction.State.COMMITTED
                    : told == Transaction.State.OPEN ? transaction.state() : told;
        }
    }

    private final Inbox<M> inbox;
    private final ArrayDeque<Ack<M>> acks = new ArrayDeque<>();

    /** Messages that no failed transaction covered have been given back, so the next one may hold their results. */
    private boolean givenBackUnseen;

    AckQueue(Inbox<M> inbox) {
        this.inbox = inbox;
    }

    boolean isEmpty() {
        return acks.isEmpty();
    }

    /** Whether a message is covered by an acknowledgement that waits here. */
    boolean covers(long ticket, int index) {
        Ack<M> last = acks.peekLast();
        return last != null && (ticket < last.ticket || (ticket == last.ticket && index <= last.index));
    }

    void add(long ticket, int index, @Nullable Transaction transaction) {
        Ack<M> ack = acks.peekLast();
        boolean covered = covers(ticket, index);
        long upToTicket = covered ? requireNonNull(ack).ticket : ticket;
        int upToIndex = covered ? requireNonNull(ack).index : index;
        if (ack == null || !ack.isIn(transaction)) {
            if (transaction != null && acks.stream().anyMatch(earlier -> earlier.isIn(transaction))) {
                throw new IllegalStateException(
                        "This transaction has acknowledged before, and others have since, so no"
                                + " order of commits fits. Finish acknowledging in one transaction before you start in the next");
            } else if (acks.size() >= MAX_ACKS) {
                throw new IllegalStateException(
                        MAX_ACKS + " acknowledgements wait for a transaction. Commit or abort the oldest");
            }
            ack = new Ack<>(transaction);
            acks.add(ack);
        }
        ack.ticket = upToTicket;
        ack.index = upToIndex;
        if (ack.transaction != null) {
            ack.revision++;
            ack.stale = true;
            ack.storedBy.clear();
            ack.transaction.hold();
            ack.told = givenBackUnseen ? Transaction.State.FAILED : ack.told;
        }
        givenBackUnseen = false;
    }

    /** Works out what each dispatcher must store, and has it reported. One walk serves many calls of {@link #add}. */
    void flush(long nowMillis) {
        for (Ack<M> ack : acks) {
            if (ack.stale && ack.transaction != null) {
                ack.stale = false;
                Map<SegmentSession<M>, PendingAck> parts =
                        inbox.partsUpTo(ack.ticket, ack.index, ack.transaction.id(), ack.revision);
                ack.parts = parts == null ? Map.of() : parts;
                ack.told = parts == null ? Transaction.State.FAILED : ack.told;
                ack.parts.keySet().forEach(session -> session.report(nowMillis));
            }
        }
        settle(nowMillis);
    }

    List<PendingAck> pendingIn(SegmentSession<M> session) {
        return acks.isEmpty()
                ? List.of()
                : acks.stream()
                        .map(ack -> ack.parts.get(session))
                        .filter(Objects::nonNull)
                        .toList();
    }

    void onVerdicts(SegmentSession<M> session, List<Holdings.Verdict> verdicts, long nowMillis) {
        for (Ack<M> ack : acks) {
            for (Holdings.Verdict verdict : verdicts) {
                if (ack.transaction != null && ack.transaction.id().equals(verdict.transaction())) {
                    switch (verdict.state()) {
                        case COMMITTED -> ack.told = Transaction.State.COMMITTED;
                        case VOID -> ack.told = Transaction.State.FAILED;
                        case STORED -> {
                            if (verdict.revision() == ack.revision) {
                                ack.storedBy.add(session);
                            }
                        }
                    }
                }
            }
        }
        settle(nowMillis);
    }

    /** Acts on the transactions that have ended, and lets the first in line commit if it can. */
    void settle(long nowMillis) {
        while (!acks.isEmpty() && acks.element().state() == Transaction.State.COMMITTED) {
            Ack<M> done = acks.remove();
            inbox.apply(done.ticket, done.index, nowMillis);
        }
        boolean doomed = false;
        for (Ack<M> ack : acks) {
            doomed |= ack.state() == Transaction.State.FAILED;
            if (doomed && ack.transaction != null) {
                ack.told = Transaction.State.FAILED;
                ack.transaction.fail(
                        "it, or one that acknowledged before it, was aborted, or the consumer has lost messages that it acknowledges, or has too many keys behind");
            }
        }
        Ack<M> first = acks.peek();
        if (first != null && first.state() == Transaction.State.FAILED) {
            givenBackUnseen = inbox.holdsAfter(acks.getLast().ticket, acks.getLast().index);
            acks.clear();
            inbox.rewind(nowMillis);
        } else if (first != null && !first.stale && first.storedBy.containsAll(first.parts.keySet())) {
            requireNonNull(first.transaction).release();
        }
    }

    /** Fails the transactions that still need a segment which the member is leaving. */
    void onClosing(SegmentSession<M> session) {
        for (Ack<M> ack : acks) {
            if (ack.transaction != null
                    && (ack.stale || ack.parts.containsKey(session))
                    && ack.state() == Transaction.State.OPEN) {
                ack.told = Transaction.State.FAILED;
                ack.transaction.fail("the consumer was closed");
            }
        }
    }
}
