package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbToken;
import io.entrybuckets.proto.internal.wire.Fields;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.CRC32;

/**
 * How far some segments of a topic had been written. Positions never change, so it outlives brokers and layouts.
 *
 * @param topic its namespace and its local name, without a partition
 */
public record Token(String topic, SortedMap<Long, Offset> ends) {
    /** Stands for an acknowledged write whose place is unknown. Only a proof of ownership shows that a copy has it. */
    public static final Offset UNPLACED = new Offset(Long.MAX_VALUE, 0, 0);

    private static final int VERSION = 1;
    private static final int MAX_CHARS = 200_000;

    public Token {
        ends = Collections.unmodifiableSortedMap(new TreeMap<>(ends));
    }

    public Offset endOf(long segment) {
        return ends.getOrDefault(segment, Offset.START);
    }

    /** Returns the token that covers both, which must be of one topic. */
    public Token and(Token other) {
        if (!topic.equals(other.topic)) {
            throw new IllegalArgumentException("A token of topic " + topic + " cannot be combined with one of "
                    + other.topic + ". Keep one for each topic");
        }
        SortedMap<Long, Offset> both = new TreeMap<>(ends);
        other.ends.forEach((segment, end) -> both.merge(segment, end, Offset::max));
        return new Token(topic, both);
    }

    public String encode() {
        PbToken out = new PbToken().setVersion(VERSION).setTopic(topic);
        ends.forEach((segment, end) ->
                Fields.write(end, out.addEnd().setSegment(segment).setEnd()));
        byte[] body = out.toByteArray();
        ByteBuffer text =
                ByteBuffer.allocate(body.length + Integer.BYTES).put(body).putInt(checksum(body));
        return Base64.getUrlEncoder().withoutPadding().encodeToString(text.array());
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong with the text. */
    public static Token decode(String text) {
        try {
            PbToken token = new PbToken();
            token.parseFrom(checkedBody(text.strip()));
            Fields.checkVersion(token.getVersion(), VERSION);
            SortedMap<Long, Offset> ends = new TreeMap<>();
            token.getEndsList().forEach(end -> ends.put(end.getSegment(), Fields.read(end.getEnd())));
            return new Token(token.getTopic(), ends);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(
                    "The token is malformed (" + e.getMessage() + "): pass it exactly as a read gave it", e);
        }
    }

    private static byte[] checkedBody(String text) {
        if (text.length() > MAX_CHARS) {
            throw new IllegalArgumentException("it is over " + MAX_CHARS + " characters long");
        }
        byte[] bytes = Base64.getUrlDecoder().decode(text);
        byte[] body = Arrays.copyOf(bytes, Math.max(0, bytes.length - Integer.BYTES));
        if (body.length == 0 || ByteBuffer.wrap(bytes).getInt(body.length) != checksum(body)) {
            throw new IllegalArgumentException("it is cut short, changed, or not a token");
        }
        return body;
    }

    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
