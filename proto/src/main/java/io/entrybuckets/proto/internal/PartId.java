package io.entrybuckets.proto.internal;

/**
 * Names what a stock consumer is sent of an entry.
 *
 * <p>An acknowledgement carries only a ledger and an entry, and a client drops a second batch under an id that it is about
 * to acknowledge. So each part has an id of its own, with its number in the high bits of the ledger. The entry's own id always
 * means the whole entry.
 *
 * @param part a slice, {@link #KEYLESS}, {@link #WHOLE}, or what {@link #ofMessage} gives
 * @param renamed whether it goes by its second id. A client that has sought an id drops messages that come under it
 */
public record PartId(long ledger, long entry, int part, boolean renamed) {
    public static final int WHOLE = -1;

    /** The messages without a key. */
    public static final int KEYLESS = Slices.COUNT;

    /** The most messages that an entry can have if it is to be cut. */
    public static final int MAX_MESSAGES = 1 << 20;

    private static final int PART_SHIFT = 40;

    /** Set for an odd entry. It shows whether Pulsar has added one to the entry, to seek past it. */
    private static final long ODD = 1L << (PART_SHIFT - 1);

    private static final long LEDGER_BITS = ODD - 1;
    private static final long RENAMED = 1L << 61;
    private static final long TAGGED = 1L << 62;

    /** Returns the part that is one message alone. */
    public static int ofMessage(int index) {
        return KEYLESS + 1 + index;
    }

    /** Returns the index of a part's one message, or a negative number for any other part. */
    public static int messageOf(int part) {
        return part - ofMessage(0);
    }

    /** Whether a ledger's id leaves room for a part's number. */
    public static boolean fits(long ledger) {
        return (ledger & ~LEDGER_BITS) == 0;
    }

    /** The highest long is Pulsar's "latest". */
    public static boolean isTagged(long ledger) {
        return ledger >= TAGGED && ledger != Long.MAX_VALUE;
    }

    /** Reads an id as a consumer has it. */
    public static PartId of(long ledger, long entry) {
        if (!isTagged(ledger)) {
            return new PartId(ledger, entry, WHOLE, false);
        }
        int part = (int) ((ledger & (RENAMED - 1)) >>> PART_SHIFT) - 1;
        return new PartId(ledger & LEDGER_BITS, entry, part, (ledger & RENAMED) != 0);
    }

    /** As {@link #of}, for the target of a seek. One that would exclude a part must not skip the rest of its entry. */
    public static PartId sought(long ledger, long entry) {
        PartId id = of(ledger, entry);
        return id.taggedLedger() == ledger ? id : of(ledger, entry - 1);
    }

    /** Returns the ledger id that a consumer sees. */
    public long taggedLedger() {
        return part == WHOLE && !renamed
                ? ledger
                : TAGGED | (renamed ? RENAMED : 0) | (part + 1L) << PART_SHIFT | (entry % 2 == 0 ? 0 : ODD) | ledger;
    }

    /** Whether it can name an entry of a log that ends there. A client may send any numbers. */
    public boolean isOfEntryBefore(Offset logEnd) {
        return ledger >= 0
                && entry >= 0
                && entry < Long.MAX_VALUE
                && entryStart().isBefore(logEnd);
    }

    /** Throws an {@link IllegalArgumentException} if the id is no entry's. */
    public Offset entryStart() {
        return Offset.before(ledger, entry);
    }
}
