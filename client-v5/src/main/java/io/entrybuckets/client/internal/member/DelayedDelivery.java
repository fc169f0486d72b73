package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;

/** One message whose delay has run out. Its lane has passed it, so acknowledging it moves nothing else. */
final class DelayedDelivery<M> extends Delivery<M> {
    final DelayedMessages.Due due;

    DelayedDelivery(SegmentSession<M> session, DelayedMessages.Due due) {
        super(session, new HashRange(due.hash, due.hash));
        this.due = due;
        onHanded(0);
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
        session.delayed.finish(due, DelayedMessages.State.HELD);
    }
}
