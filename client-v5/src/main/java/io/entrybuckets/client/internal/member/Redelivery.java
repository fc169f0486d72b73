package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.behind.Turn;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.progress.KeyProgress;

/** One message of a key that is behind, which its lane has passed. Acknowledging it moves that key alone. */
final class Redelivery<M> extends Delivery<M> {
    final Turn<Batch<M>> turn;

    Redelivery(SegmentSession<M> session, Turn<Batch<M>> turn) {
        super(
                session,
                new HashRange(
                        KeyProgress.hashOf(turn.owner().key()),
                        KeyProgress.hashOf(turn.owner().key())));
        this.turn = turn;
        onHanded(turn.place().index());
    }

    @Override
    boolean isGood(int index, int key) {
        return turn.isOut();
    }

    @Override
    boolean isLost() {
        return turn.owner().isLost();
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
        if (turn.isOut()) {
            turn.owner().finish(turn.after());
        }
    }
}
