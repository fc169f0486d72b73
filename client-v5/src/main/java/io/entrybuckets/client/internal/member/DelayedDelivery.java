package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/** One message whose delay has run out. Its lane has passed it, so acknowledging it moves nothing else. */
final class DelayedDelivery<M> extends Delivery<M> {
    final DelayedMessages.Due due;
    final int index;
    private boolean counted;

    DelayedDelivery(SegmentSession<M> session, DelayedMessages.Due due, int index) {
        super(session, new HashRange(due.hash, due.hash));
        this.due = due;
        this.index = index;
        onHanded(index);
    }

    @Override
    boolean isGood(int index, int key) {
        return due.state == DelayedMessages.State.HELD;
    }

    @Override
    boolean isLost() {
        return due.state == DelayedMessages.State.LOST;
    }

    @Override
    boolean isOpen() {
        return false;
    }

    @Override
    void recordAcked() {
        if (lastAcked() >= 0) {
            finish();
        }
    }

    void finish() {
        count(DelayedMessages.State.HELD);
    }

    void acknowledgeGivenBack() {
        count(DelayedMessages.State.GIVEN_BACK);
    }

    private void count(DelayedMessages.State expected) {
        if (!counted && due.state == expected) {
            counted = true;
            session.delayed.onAcknowledged(due);
        }
    }

    /** Returns the entries that are over once it, and all that was handed over before it, is acknowledged. */
    List<Offset> completes() {
        return isGood(index, 0) && index == due.size - 1 ? due.entries : List.of();
    }
}
