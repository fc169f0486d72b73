package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.RingOwners.NOBODY;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout.Segment;
import io.entrybuckets.proto.internal.RingMap.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Balances a generation that has a bucket for every member: one owner each, and members within one bucket.
 *
 * <p>Members release their surplus, and then those with room take what is free. The {@link Quota} fixes how many
 * buckets move, at the least possible. The order of the steps only chooses which: each segment costs a member a
 * consumer, and each range costs the dispatcher a lane.
 */
final class BucketSubsets {
    /** What a member may release, from the most welcome to the least. */
    private enum Release {
        ALL_IT_HAS_IN_A_SEGMENT,
        A_RANGE_OF_A_SHARED_SEGMENT,
        PART_OF_A_SHARED_SEGMENT,
        PART_OF_A_SEGMENT_IT_CANNOT_KEEP,
        ANYTHING
    }

    private final Quota quota;
    private final int members;

    /** For each segment, the owner of each bucket. */
    private final List<int[]> segments = new ArrayList<>();

    private BucketSubsets(int buckets, int members) {
        this.quota = new Quota(buckets, members);
        this.members = members;
    }

    static List<RingOwners> balance(List<Segment> segments, List<RingOwners> before, int members) {
        int buckets = segments.stream().mapToInt(s -> s.buckets().size()).sum();
        BucketSubsets subsets = new BucketSubsets(buckets, members);
        for (int i = 0; i < segments.size(); i++) {
            subsets.load(segments.get(i).buckets(), before.get(i));
        }
        subsets.releaseSurplus();
        subsets.takeFreeBuckets();
        return IntStream.range(0, segments.size())
                .mapToObj(i -> toOwners(segments.get(i).buckets(), subsets.segments.get(i)))
                .toList();
    }

    private void load(List<HashRange> buckets, RingOwners before) {
        int[] owners = new int[buckets.size()];
        for (int i = 0; i < owners.length; i++) {
            owners[i] = heal(before.ownedIn(buckets.get(i)));
            if (owners[i] != NOBODY) {
                quota.add(owners[i], 1);
            }
        }
        segments.add(owners);
    }

    /** A bucket that was cut goes to whoever had its widest piece, and among equals to the one with least so far. */
    private int heal(List<Piece<Integer>> bucket) {
        int best = NOBODY;
        int bestWidth = 0;
        for (Piece<Integer> piece : bucket) {
            int owner = piece.value();
            int width = piece.range().width();
            if (width > bestWidth || (width == bestWidth && quota.count(owner) < quota.count(best))) {
                best = owner;
                bestWidth = width;
            }
        }
        return best;
    }

    private void releaseSurplus() {
        for (Release kind : Release.values()) {
            if (quota.hasSurplus()) {
                segments.forEach(owners -> release(kind, owners));
            }
        }
    }

    private void release(Release kind, int[] owners) {
        int[] held = new int[members];
        for (int owner : owners) {
            if (owner != NOBODY) {
                held[owner]++;
            }
        }
        int from = 0;
        while (from < owners.length) {
            int to = endOfRange(owners, from);
            int owner = owners[from];
            int surplus = owner == NOBODY ? 0 : quota.surplus(owner);
            if (surplus > 0 && allows(kind, owner, to - from, held[owner], owners.length)) {
                int count = Math.min(surplus, to - from);
                // Next to buckets that are free already, so that the taker gets one range.
                int first = from > 0 && owners[from - 1] == NOBODY ? from : to - count;
                Arrays.fill(owners, first, first + count, NOBODY);
                quota.add(owner, -count);
                held[owner] -= count;
            }
            from = to;
        }
    }

    private boolean allows(Release kind, int owner, int inRange, int inSegment, int segmentSize) {
        boolean shared = inSegment < segmentSize;
        return switch (kind) {
            case ALL_IT_HAS_IN_A_SEGMENT -> inSegment <= quota.surplus(owner);
            case A_RANGE_OF_A_SHARED_SEGMENT -> shared && inRange <= quota.surplus(owner);
            case PART_OF_A_SHARED_SEGMENT -> shared;
            case PART_OF_A_SEGMENT_IT_CANNOT_KEEP -> quota.isOverfull(owner);
            case ANYTHING -> true;
        };
    }

    private void takeFreeBuckets() {
        int[] takers = IntStream.range(0, members)
                .filter(member -> quota.room(member) > 0)
                .boxed()
                .sorted(Comparator.comparingInt(quota::count))
                .mapToInt(Integer::intValue)
                .toArray();
        segments.forEach(owners -> takeWhole(owners, takers));
        segments.forEach(this::growRanges);
        // Members that are in a segment already come before those that would have to open it.
        segments.forEach(owners -> fill(owners, owners));
        segments.forEach(owners -> fill(owners, takers));
    }

    private void takeWhole(int[] owners, int[] takers) {
        if (owners[0] == NOBODY && endOfRange(owners, 0) == owners.length) {
            for (int taker : takers) {
                if (quota.room(taker) >= owners.length) {
                    Arrays.fill(owners, taker);
                    quota.add(taker, owners.length);
                    return;
                }
            }
        }
    }

    private void growRanges(int[] owners) {
        for (int bucket = 1; bucket < owners.length; bucket++) {
            offer(owners, bucket, owners[bucket - 1]);
        }
        for (int bucket = owners.length - 2; bucket >= 0; bucket--) {
            offer(owners, bucket, owners[bucket + 1]);
        }
    }

    /** Gives free buckets to the first taker until it is full, then to the next. */
    private void fill(int[] owners, int[] takers) {
        int bucket = 0;
        int taker = 0;
        while (bucket < owners.length && taker < takers.length) {
            offer(owners, bucket, takers[taker]);
            if (owners[bucket] == NOBODY) {
                taker++;
            } else {
                bucket++;
            }
        }
    }

    private void offer(int[] owners, int bucket, int member) {
        if (owners[bucket] == NOBODY && member != NOBODY && quota.room(member) > 0) {
            owners[bucket] = member;
            quota.add(member, 1);
        }
    }

    /** Returns the first bucket after {@code from} that has another owner. */
    private static int endOfRange(int[] owners, int from) {
        int to = from + 1;
        while (to < owners.length && owners[to] == owners[from]) {
            to++;
        }
        return to;
    }

    private static RingOwners toOwners(List<HashRange> buckets, int[] owners) {
        return new RingOwners(IntStream.range(0, owners.length)
                .mapToObj(bucket -> new Piece<>(buckets.get(bucket), owners[bucket]))
                .toList());
    }
}
