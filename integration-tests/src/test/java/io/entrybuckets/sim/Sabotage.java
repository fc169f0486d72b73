package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.KeyReport;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.BitSet;
import java.util.List;

/** Switches one safeguard off from outside, to show that the checks notice. */
enum Sabotage {
    NONE,
    /** Members are told that their leases never end. */
    NO_LEASE_CHECK,
    /** Members see no segment's parents. */
    NO_GATE,
    /** A dispatcher loads no owners. */
    NO_STORED_OWNERS,
    /** After a failed write, a broker trusts the next one that succeeds. */
    NO_OWNERSHIP_PROOF,
    /** Pulsar prunes a segment whose keys are still retained. */
    NO_RETENTION,
    /** A dispatcher hears nothing of the keys that are behind. */
    NO_KEYS_BEHIND,
    /** Members hear nothing of what stock consumers have acknowledged. */
    NO_OMISSIONS;

    Notice rewrite(Notice notice) {
        if (this == NO_OMISSIONS && notice instanceof Omission omission) {
            return new Omission(omission.entry(), new BitSet());
        }
        if (this != NO_LEASE_CHECK || !(notice instanceof SegmentNotice told)) {
            return notice;
        }
        return new SegmentNotice(
                told.session(),
                told.number(),
                told.entriesSent(),
                Time.NEVER / 2,
                told.leaseMillis(),
                told.holdings(),
                told.runs(),
                told.finished(),
                told.sealed(),
                told.incarnation(),
                told.logEnd(),
                told.keys());
    }

    KeyReport rewrite(KeyReport keys) {
        return this == NO_KEYS_BEHIND
                ? new KeyReport(
                        keys.revision(),
                        keys.complete(),
                        List.of(),
                        keys.sweep(),
                        keys.restraint(),
                        keys.delays(),
                        keys.consent())
                : keys;
    }

    Layout rewrite(Layout layout) {
        if (this != NO_GATE) {
            return layout;
        }
        return Layout.of(
                layout.epoch(),
                layout.segments().values().stream()
                        .map(s -> new Layout.Segment(s.id(), s.keys(), s.sealed(), List.of(), s.buckets()))
                        .toList(),
                layout.partitions());
    }

    StoredOwners rewrite(StoredOwners owners) {
        return this == NO_STORED_OWNERS ? new StoredOwners(owners.runCeiling(), List.of()) : owners;
    }
}
