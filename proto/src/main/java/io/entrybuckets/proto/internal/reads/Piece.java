package io.entrybuckets.proto.internal.reads;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.stream.IntStream;

/** A part of an answer on a reader's link, where no frame may be larger than a message. Its parts come in order. */
public record Piece(long requestId, boolean last, ByteBuffer bytes) {
    private static final int HEADER_BYTES = Long.BYTES + 1;

    /** Each is copied out only when it is asked for. */
    public static Iterator<byte[]> cut(long requestId, byte[] answer, int maxBytes) {
        return IntStream.iterate(0, from -> from < answer.length, from -> from + maxBytes)
                .mapToObj(from -> {
                    int length = Math.min(maxBytes, answer.length - from);
                    return ByteBuffer.allocate(HEADER_BYTES + length)
                            .putLong(requestId)
                            .put((byte) (from + length == answer.length ? 1 : 0))
                            .put(answer, from, length)
                            .array();
                })
                .iterator();
    }

    public static Piece read(byte[] frame) {
        ByteBuffer bytes = ByteBuffer.wrap(frame);
        return new Piece(bytes.getLong(), bytes.get() == 1, bytes);
    }
}
