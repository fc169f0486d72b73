package io.entrybuckets.sim;

import io.entrybuckets.proto.KeyHash;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** One key's messages, and the promises about their order. They are checked whenever one reaches an application. */
final class Key {
    /** A message that an application has been handed and has not acknowledged. */
    record Hold(Object member, Message message) {}

    /** The high half of the hash, which chooses the segment. */
    final int segmentHash;

    /** The low half, which chooses the bucket. */
    final int hash;

    final List<Message> messages = new ArrayList<>();

    /** The holds that no other member may overlap. */
    private final List<Hold> holds = new ArrayList<>();

    /** Whether every attempt at it fails. */
    boolean poisoned;

    /** Whether a processor's handler never returns from it. */
    boolean hangs;

    /** Whether it stands for the messages that have no key. */
    boolean isKeyless;

    private Hold last;

    Key(int segmentHash, int hash) {
        this.segmentHash = segmentHash;
        this.hash = hash;
    }

    /** As the key is known while it is behind. */
    int fullHash() {
        return segmentHash << 16 | routedHash();
    }

    int routedHash() {
        return KeyHash.routed(hash);
    }

    void onHanded(Hold hold, boolean mayRepeat) {
        Message message = hold.message;
        // Pulsar's own dispatcher, too, lets a key move while a consumer has a second copy of a message.
        boolean mayBeCopy =
                hold.member instanceof StockConsumer.Holder && (message.refused || (message.acknowledged && mayRepeat));
        if (message.skipped || message.isLoose() || mayBeCopy) {
            return;
        }
        holds.removeIf(other -> other.member instanceof StockConsumer.Holder stock
                && (!stock.connection().counts() || other.message.refused));
        for (Hold other : holds) {
            if (!other.member.equals(hold.member) && other.message.segment.equals(message.segment)) {
                throw broken(Violation.Promise.ONE_MEMBER_AT_A_TIME, hold, other.member + " has " + other.message);
            }
        }
        if (!message.isOrdered()) {
            holds.add(hold);
            return;
        }
        if (hold.member instanceof StockConsumer.Holder || !continues(hold)) {
            checkNothingEarlierIsOpen(hold);
        }
        if (last != null && hold.member instanceof Member && leavesGapBefore(message)) {
            throw broken(Violation.Promise.ORDER, hold, "the key had only come to " + last.message);
        }
        if (last != null
                && message.number <= last.message.number
                && !mayRepeat
                && !message.refused
                && !last.message.refused) {
            throw broken(Violation.Promise.NO_REPEATS, hold, "the key had come to " + last.message);
        }
        holds.add(hold);
        last = hold;
    }

    void onAcknowledged(Hold hold) {
        holds.remove(hold);
        hold.message.acknowledged = true;
    }

    /** Allows the one overlap: what a member had been handed before it lost its lanes. */
    void excuse(Predicate<Hold> lost) {
        holds.removeIf(lost);
    }

    void onSeek() {
        holds.clear();
        last = null;
    }

    private boolean continues(Hold hold) {
        return last != null
                && last.member.equals(hold.member)
                && last.message.segment.equals(hold.message.segment)
                && last.message.number < hold.message.number
                && !leavesGapBefore(hold.message);
    }

    /** After a rewind, the key goes through everything again: it would be left in an old state otherwise. */
    private boolean leavesGapBefore(Message message) {
        return IntStream.range(last.message.number + 1, message.number)
                .mapToObj(messages::get)
                .anyMatch(passed ->
                        !passed.skipped && passed.isOrdered() && !(passed.acknowledged && passed.segment.hasHadStock));
    }

    private void checkNothingEarlierIsOpen(Hold hold) {
        for (Message earlier : messages.subList(0, hold.message.number)) {
            boolean passable = !earlier.isOrdered()
                    || (hold.member instanceof StockConsumer.Holder && earlier.refused)
                    || (mayGoBackUnasked(hold) && holds.contains(new Hold(hold.member, earlier)));
            if (!earlier.acknowledged && !passable) {
                boolean sameSegment = earlier.segment.equals(hold.message.segment);
                throw broken(
                        sameSegment ? Violation.Promise.ORDER : Violation.Promise.PARENTS_FIRST,
                        hold,
                        earlier + " is unacknowledged");
            }
        }
    }

    private static boolean mayGoBackUnasked(Hold hold) {
        Segment segment = hold.message.segment;
        return hold.member instanceof StockConsumer.Holder || (segment.hasHadEarlierClient() && segment.hasDelays());
    }

    private static Violation broken(Violation.Promise promise, Hold hold, String circumstance) {
        return new Violation(promise, hold.member + " was handed " + hold.message + " while " + circumstance);
    }

    @Override
    public String toString() {
        return String.format("%04x.%04x", segmentHash, hash);
    }
}
