package io.entrybuckets.quorum.internal.slots;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * A slot's last agreed messages, so that a cluster that lags is still held to them. It keeps 64 bits of each digest:
 * they decide only whether a copy is reported, never whether it is handed over.
 */
final class Memo {
    private static final int ENTRY_BYTES = 2 * Long.BYTES;
    private static final int FIRST_SIZE = 4;

    /** What all memos of a reader may still take. */
    static final class Allowance {
        private final long totalBytes;
        private long freeBytes;

        Allowance(long bytes) {
            totalBytes = bytes;
            freeBytes = bytes;
        }

        boolean isLow() {
            return freeBytes < totalBytes / 4;
        }
    }

    /** The first offset that this reader agreed on. */
    final long firstOffset;

    private final Allowance allowance;
    private long[] digests = new long[0];
    private List<Set<String>> supporters = List.of();
    private long fromOffset;
    private long toOffset;

    Memo(Allowance allowance, long firstOffset) {
        this.allowance = allowance;
        this.firstOffset = firstOffset;
        fromOffset = firstOffset;
        toOffset = firstOffset;
    }

    /** Adds an offset above all others. Those that it skips are kept as having no supporters. */
    void add(long offset, Digest digest, Set<String> clusters) {
        if (offset - fromOffset >= digests.length) {
            grow();
        }
        if (digests.length > 0) {
            for (long skipped = Math.max(toOffset, offset - digests.length); skipped < offset; skipped++) {
                supporters.set(index(skipped), Set.of());
            }
            digests[index(offset)] = digest.first();
            supporters.set(index(offset), clusters);
        }
        toOffset = offset + 1;
        fromOffset = Math.max(fromOffset, toOffset - digests.length);
    }

    boolean covers(long offset) {
        return offset >= fromOffset;
    }

    /** The clusters that agreed on an offset that is covered; none if it was skipped. */
    Set<String> supporters(long offset) {
        return supporters.get(index(offset));
    }

    boolean matches(long offset, Digest digest) {
        return digests[index(offset)] == digest.first();
    }

    void clear() {
        allowance.freeBytes += (long) digests.length * ENTRY_BYTES;
        digests = new long[0];
        supporters = List.of();
        fromOffset = toOffset;
    }

    private void grow() {
        int size = Math.max(FIRST_SIZE, 2 * digests.length);
        long moreBytes = (long) (size - digests.length) * ENTRY_BYTES;
        if (moreBytes > allowance.freeBytes || (long) size * ENTRY_BYTES > allowance.totalBytes / Limits.SLOTS) {
            return;
        }
        allowance.freeBytes -= moreBytes;
        long[] moreDigests = new long[size];
        List<Set<String>> moreSupporters = new ArrayList<>(Collections.nCopies(size, Set.of()));
        for (long offset = fromOffset; offset < toOffset; offset++) {
            moreDigests[(int) offset & (size - 1)] = digests[index(offset)];
            moreSupporters.set((int) offset & (size - 1), supporters(offset));
        }
        digests = moreDigests;
        supporters = moreSupporters;
    }

    private int index(long offset) {
        return (int) offset & (digests.length - 1);
    }
}
