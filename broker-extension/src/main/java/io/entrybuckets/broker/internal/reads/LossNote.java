package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a log stores about its own past, since Pulsar keeps no trace of the ledgers that it removes.
 *
 * @param earlier what may have been dropped before the note was first made
 * @param written whether the log has had an entry since
 * @param ledger the first that had one. Until then it is the empty one of the last load that kept the note
 */
public record LossNote(Loss earlier, boolean written, long ledger) {
    /** Of the managed ledger. */
    public static final String PROPERTY = Identity.PREFIX + "first-ledger.v1";

    /** In place of a ledger: there is none, or will be none. */
    public static final long NO_LEDGER = Long.MAX_VALUE;

    private static final Pattern TEXT = Pattern.compile("(\\d+),(\\d+),(written|empty),(\\d+)");

    public static Optional<LossNote> in(Map<String, String> properties) {
        Matcher parts = TEXT.matcher(properties.getOrDefault(PROPERTY, ""));
        try {
            return parts.matches()
                    ? Optional.of(new LossNote(
                            new Loss(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2))),
                            parts.group(3).equals("written"),
                            Long.parseLong(parts.group(4))))
                    : Optional.empty();
        } catch (NumberFormatException tooLong) {
            return Optional.empty();
        }
    }

    public String text() {
        return earlier.beforeLedger() + "," + earlier.beforeMillis() + (written ? ",written," : ",empty,") + ledger;
    }

    /**
     * Whether it is still true of a log whose list begins with this ledger. Every load replaces an empty ledger, so if
     * the noted one has gone, a broker that keeps no note has had the log, and may have written and removed anything.
     */
    public boolean holdsFor(long firstListed) {
        return written || ledger == NO_LEDGER || ledger == firstListed;
    }

    public LossNote withEntryIn(long first) {
        return written || first == NO_LEDGER ? this : new LossNote(earlier, true, first);
    }

    public Loss loss(long firstKept) {
        return written && ledger < firstKept ? Loss.before(Math.max(firstKept, earlier.beforeLedger())) : earlier;
    }
}
