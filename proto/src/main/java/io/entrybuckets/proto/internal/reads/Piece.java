package io.entrybuckets.proto.internal.reads;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A part of an answer on a reader's link, where no frame may be larger than a message. Its parts come in order. */
public record Piece(long requestId, boolean last, ByteBuffer bytes) {
    private static final int HEADER_BYTES = Long.BYTES + 1;

    public static List<byte[]> cut(long requestId, byte[] answer, int maxBytes) {
        List<byte[]> pieces = new ArrayList<>(1);
        for (int from = 0; from < answer.length; from += maxBytes) {
            int length = Math.min(maxBytes, answer.length - from);
            pieces.add(ByteBuffer.allocate(HEADER_BYTES + length)
                    .putLong(requestId)
                    .put((byte) (from + length == answer.length ? 1 : 0))
                    .put(answer, from, length)
                    .array());
        }
        return pieces;
    }

    public static Piece read(byte[] frame) {
        ByteBuffer bytes = ByteBuffer.wrap(frame);
        return new Piece(bytes.getLong(), bytes.get() == 1, bytes);
    }
}
