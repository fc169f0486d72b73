package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The record of watermarks among the properties of a mark-delete position. The value of such a property is a number, so
 * the record is in its name.
 */
public final class MarkProperties {
    private static final String WHOLE = "entry-buckets.watermarks:";

    /** Followed by the piece's number and a colon. The value is how many pieces there are. */
    private static final String PIECE = "entry-buckets.watermarks.";

    /** Pulsar's admin client reads no stats that have a name of over 50,000 characters. */
    private static final int MAX_CHARS = 32_000;

    private MarkProperties() {}

    public static Map<String, Long> of(Watermarks watermarks) {
        String text = watermarks.encode();
        int pieces = (text.length() + MAX_CHARS - 1) / MAX_CHARS;
        Map<String, Long> properties = new HashMap<>();
        for (int i = 0; i < pieces; i++) {
            String piece = text.substring(i * MAX_CHARS, Math.min(text.length(), (i + 1) * MAX_CHARS));
            properties.put(pieces == 1 ? WHOLE + piece : PIECE + i + ":" + piece, pieces == 1 ? 0L : pieces);
        }
        return Map.copyOf(properties);
    }

    public static Map<String, Long> oursAmong(Map<String, Long> properties) {
        Map<String, Long> ours = new HashMap<>(properties);
        ours.keySet().removeIf(name -> !name.startsWith(WHOLE) && !name.startsWith(PIECE));
        return ours;
    }

    /** Returns null if there is no record. */
    public static @Nullable Watermarks read(Map<String, Long> properties) throws MalformedException {
        Map<String, Long> ours = oursAmong(properties);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < ours.size(); i++) {
            String prefix = ours.size() == 1 ? WHOLE : PIECE + i + ":";
            text.append(ours.entrySet().stream()
                    .filter(piece ->
                            piece.getKey().startsWith(prefix) && (ours.size() == 1 || piece.getValue() == ours.size()))
                    .findAny()
                    .orElseThrow(() -> new MalformedException(
                            "record of watermarks", new IllegalArgumentException("a piece is missing")))
                    .getKey()
                    .substring(prefix.length()));
        }
        return ours.isEmpty() ? null : Watermarks.decode(text.toString());
    }
}
