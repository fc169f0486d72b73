package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.Owners.NOBODY;

import io.entrybuckets.proto.internal.Layout.Segment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Balances a generation that has a segment for every member: one owner each, and members within one segment. */
final class WholeSegments {
    /** How much of the 32-bit key space a member holds in the segment with this index. */
    record Holding(int segment, int member, long keyHashes) {}

    static final Comparator<Holding> LARGEST_FIRST = Comparator.comparingLong(Holding::keyHashes)
            .reversed()
            .thenComparingInt(Holding::segment)
            .thenComparingInt(Holding::member);

    private WholeSegments() {}

    static List<Owners> balance(List<Segment> segments, List<Owners> before, int members) {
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
        List<Owners> result = new ArrayList<>();
        for (int owner : owners) {
            result.add(Owners.whole(owner == NOBODY ? quota.addToEmptiest() : owner));
        }
        return result;
    }

    static List<Holding> holdings(int index, Segment segment, Owners owners) {
        Map<Integer, Long> widths = new TreeMap<>();
        for (int piece = 0; piece < owners.pieces(); piece++) {
            if (owners.owner(piece) != NOBODY) {
                widths.merge(owners.owner(piece), (long) owners.range(piece).width(), Long::sum);
            }
        }
        List<Holding> holdings = new ArrayList<>();
        widths.forEach((member, width) ->
                holdings.add(new Holding(index, member, width * segment.keys().width())));
        return holdings;
    }
}
