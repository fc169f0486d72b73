package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.RingOwners.NOBODY;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout.Segment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Balances a generation that has a segment for every member: one owner each, and members within one segment. */
final class WholeSegments {
    /** How much of the 32-bit key space a member holds in the segment with this index. */
    record Holding(int segment, int member, long keyHashes) {}

    static final Comparator<Holding> LARGEST_FIRST = Comparator.comparingLong(Holding::keyHashes)
            .reversed()
            .thenComparingInt(Holding::segment)
            .thenComparingInt(Holding::member);

    private WholeSegments() {}

    static List<RingOwners> balance(List<Segment> segments, List<RingOwners> before, int members) {
        List<Holding> holdings = new ArrayList<>();
        for (int i = 0; i < segments.size(); i++) {
            holdings.addAll(holdings(i, segments.get(i), before.get(i)));
        }
        holdings.sort(LARGEST_FIRST);

        Quota quota = new Quota(segments.size(), members);
        int[] owners = new int[segments.size()];
        Arrays.fill(owners, NOBODY);
        for (Holding holding : holdings) {
            if (owners[holding.segment()] == NOBODY && quota.room(holding.member()) > 0) {
                owners[holding.segment()] = holding.member();
                quota.add(holding.member(), 1);
            }
        }
        List<RingOwners> result = new ArrayList<>();
        for (int owner : owners) {
            result.add(RingOwners.whole(owner == NOBODY ? quota.addToEmptiest() : owner));
        }
        return result;
    }

    static List<Holding> holdings(int index, Segment segment, RingOwners owners) {
        List<Holding> holdings = new ArrayList<>();
        long keys = segment.keys().width();
        owners.widthsIn(List.of(HashRange.ALL))
                .forEach((member, width) -> holdings.add(new Holding(index, member, width * keys)));
        return holdings;
    }
}
