package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a message is stored in a topic.
 *
 * @param place null if the broker took the write for a duplicate, and so did not say where it has it
 */
public record MessageAddress(long segment, @Nullable Offset place) {
    private static final Pattern TEXT = Pattern.compile("(\\d{1,18}):(\\d{1,18}):(\\d{1,18})(?::(-1|\\d{1,9}))?");

    /** Reads {@code SEGMENT:LEDGER:ENTRY[:INDEX]}, or throws an {@link IllegalArgumentException}. */
    public static MessageAddress parse(String text) {
        Matcher parts = TEXT.matcher(text.strip());
        if (!parts.matches()) {
            String shown = text.length() > 80 ? text.substring(0, 77) + "..." : text;
            throw new IllegalArgumentException(
                    "'" + shown + "' is not a message id: write SEGMENT:LEDGER:ENTRY or"
                            + " SEGMENT:LEDGER:ENTRY:INDEX, where SEGMENT is the partition of a classic topic, or 0 if it has none");
        }
        int index = parts.group(4) == null ? 0 : Math.max(0, Integer.parseInt(parts.group(4)));
        return new MessageAddress(
                Long.parseLong(parts.group(1)),
                new Offset(Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3)), index));
    }

    @Override
    public String toString() {
        return segment + ":" + place;
    }
}
