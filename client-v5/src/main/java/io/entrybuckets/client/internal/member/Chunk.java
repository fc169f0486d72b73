package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Offset;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiFunction;

/**
 * One entry of a message that was too large for one.
 *
 * @param entry the entry, as it stands in the log
 * @param messageId what the chunks of one message have in common
 * @param index which of {@code count} chunks this is
 * @param surcharge the credit that the first release's NAR charges for it beyond its cost
 * @param join makes the message from the first chunk's offset and all chunks' bytes, in the place of this entry
 */
public record Chunk<M>(
        Empty<M> entry,
        String messageId,
        int index,
        int count,
        ByteBuffer bytes,
        long surcharge,
        BiFunction<Offset, List<ByteBuffer>, Batch<M>> join) {}
