package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.slots.Limits;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A message's place in the stream, as a property: {@code 1:OFFSET:SLOT:EPOCH:WRITER}, with the epoch in hex. */
public record SlotStamp(WriterSlot slot, long offset) {
    static final String RESERVED = "quorum.";
    static final String PROPERTY = RESERVED + "stamp";

    /** The application's key, since the message's own is that of its slot. */
    static final String KEY_PROPERTY = RESERVED + "key";

    private static final String VERSION = "1:";
    private static final Pattern VERSIONED = Pattern.compile("[1-9][0-9]{0,2}:");
    private static final Pattern WRITER = Pattern.compile("[\\w.:@-]{1,128}");

    public static String checkWriter(String writer) {
        if (!WRITER.matcher(writer).matches()) {
            throw new IllegalArgumentException(
                    "A writer's name takes 1 to 128 letters, digits and . _ - : @, which '" + writer + "' is not");
        }
        return writer;
    }

    static boolean isOfNewerVersion(String text) {
        return !text.startsWith(VERSION) && VERSIONED.matcher(text).lookingAt();
    }

    String format() {
        return VERSION + offset + ":" + slot.index() + ":" + Long.toHexString(slot.epoch()) + ":" + slot.writer();
    }

    /** Reads stamps, faster while they name the writers that it has just seen. For one thread. */
    static final class Parser {
        private record Known(String text, WriterSlot slot) {}

        private final @Nullable Known[] known = new Known[Limits.SLOTS];

        /** Returns null for anything that is not a stamp. */
        @Nullable
        SlotStamp parse(String text) {
            int offsetEnd = text.indexOf(':', VERSION.length());
            int slotEnd = text.indexOf(':', offsetEnd + 1);
            if (!text.startsWith(VERSION) || offsetEnd < 0 || slotEnd < 0) {
                return null;
            }
            try {
                long offset = Long.parseLong(text, VERSION.length(), offsetEnd, 10);
                int index = Integer.parseInt(text, offsetEnd + 1, slotEnd, 10);
                if (offset < 0 || offset == Long.MAX_VALUE || index < 0 || index >= Limits.SLOTS) {
                    return null;
                }
                return new SlotStamp(slot(index, text, slotEnd + 1), offset);
            } catch (IllegalArgumentException malformed) {
                return null;
            }
        }

        private WriterSlot slot(int index, String text, int from) {
            Known last = known[index];
            if (last == null || text.length() - from != last.text().length() || !text.startsWith(last.text(), from)) {
                String rest = text.substring(from);
                int epochEnd = Math.max(0, rest.indexOf(':'));
                long epoch = Long.parseUnsignedLong(rest, 0, epochEnd, 16);
                last = new Known(rest, new WriterSlot(checkWriter(rest.substring(epochEnd + 1)), epoch, index));
                known[index] = last;
            }
            return last.slot();
        }
    }
}
