package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.proto.internal.PartId;
import java.util.BitSet;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A stock consumer acknowledges some or all messages of a part.
 *
 * @param messages tests a message's place in the part, or is null for all of them
 * @param byBitSet whether it came as the set of those that are left, which a client sends only if it also hides such messages
 */
public record Ack(PartId id, @Nullable IntPredicate messages, boolean byBitSet) {
    public static Ack ofAll(PartId id) {
        return new Ack(id, null, false);
    }

    public static Ack ofAllBut(PartId id, BitSet left) {
        return new Ack(id, place -> !left.get(place), true);
    }

    public static Ack ofOne(PartId id, int message) {
        return new Ack(id, place -> place == message, false);
    }
}
