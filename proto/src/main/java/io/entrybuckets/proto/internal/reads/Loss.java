package io.entrybuckets.proto.internal.reads;

/**
 * What a log may have had and dropped.
 *
 * @param beforeLedger all of it was written before this ledger was made. Ledger ids rise across all logs
 * @param beforeMillis and before this time, on the metadata store's clock
 */
public record Loss(long beforeLedger, long beforeMillis) {
    public static final Loss NONE = before(0);

    public static Loss before(long ledger) {
        return new Loss(ledger, Long.MAX_VALUE);
    }

    public boolean isNone() {
        return beforeLedger == 0;
    }

    /** Whether some of it may be newer than a message of any log. */
    public boolean mayFollow(long ledger, long writtenAfterMillis) {
        return ledger < beforeLedger && writtenAfterMillis <= beforeMillis;
    }
}
