package io.entrybuckets.broker.internal.members;

/** How long members keep their lanes. {@code conf/entry-buckets.conf} explains both. */
public record LeaseSettings(int leaseMillis, int rejoinGraceMillis) {
    /**
     * How long a new dispatcher holds stored owners' lanes. A broker grants leases only on a proof that is at most one
     * lease old, so the last lease of one that was replaced ends within two.
     */
    long returnMillis() {
        return 2L * leaseMillis;
    }
}
