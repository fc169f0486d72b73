package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.behind.KeyBehind;
import io.entrybuckets.client.internal.member.behind.KeysBehind;
import io.entrybuckets.client.internal.member.channel.Omissions;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.BitSet;
import java.util.Objects;

/** Takes a sweep's entries apart for the keys that ride on it. They never enter the inbox's queue. */
final class Sweeps<M> {
    private final KeysBehind<Batch<M>> keys;
    private final Chunks<M> chunks = new Chunks<>();

    Sweeps(KeysBehind<Batch<M>> keys) {
        this.keys = keys;
    }

    void add(Batch<M> batch, BitSet omitted) {
        Places places = new Places(batch, chunks.cap(Ranges.of(batch.stamp())));
        for (int i = omitted.nextClearBit(0); i < batch.size(); i = omitted.nextClearBit(i + 1)) {
            int index = i;
            KeyBehind<Batch<M>> key = keys.find(KeyProgress.routed(batch.hash(index), batch.stamp()));
            if (key != null) {
                key.onSwept(places.before(index), places.before(index + 1), () -> batch.alone(index));
            }
        }
    }

    void add(Chunk<M> chunk, long nowMillis) {
        add(chunks.add(chunk, nowMillis), Omissions.NONE);
    }

    boolean isOverfull() {
        return chunks.isOverfull();
    }

    void onSwept(Offset point) {
        if (!keys.onSwept(
                point, hash -> new Mark(Objects.requireNonNullElse(chunks.cap(Ranges.of(hash, hash)), point), point))) {
            stop();
        }
    }

    void stop() {
        chunks.restrictTo(Ranges.NONE);
    }
}
