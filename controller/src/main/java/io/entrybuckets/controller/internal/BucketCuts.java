package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.RingOwners.NOBODY;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout.Segment;
import io.entrybuckets.proto.internal.RingMap.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/**
 * Balances a generation that has more members than buckets, by cutting each bucket into equal slices.
 *
 * <p>Every owner of a bucket is sent all of its entries, so a member sits in one bucket only, and the owners of a
 * bucket are capped. Members beyond the cap get nothing.
 */
final class BucketCuts {
    /** A piece that a member held of the bucket with this index. */
    private record Holding(int bucket, int member, HashRange range) {
        int middle() {
            return (range.start() + range.end()) / 2;
        }
    }

    /** A bucket, with the members that stay in it and those that are new to it. */
    private record Bucket(HashRange range, List<Holding> stayers, List<Integer> newcomers) {}

    private BucketCuts() {}

    static List<RingOwners> balance(
            List<Segment> segments, List<RingOwners> before, int members, int maxOwnersPerBucket) {
        List<Bucket> buckets = new ArrayList<>();
        List<Holding> holdings = new ArrayList<>();
        for (int i = 0; i < segments.size(); i++) {
            for (HashRange range : segments.get(i).buckets()) {
                for (Piece<Integer> piece : before.get(i).ownedIn(range)) {
                    holdings.add(new Holding(buckets.size(), piece.value(), piece.range()));
                }
                buckets.add(new Bucket(range, new ArrayList<>(), new ArrayList<>()));
            }
        }
        seat(buckets, holdings, members, seats(buckets, members, maxOwnersPerBucket));

        List<RingOwners> result = new ArrayList<>();
        int next = 0;
        for (Segment segment : segments) {
            List<Piece<Integer>> ring = new ArrayList<>();
            for (int i = 0; i < segment.buckets().size(); i++) {
                slice(buckets.get(next++), ring);
            }
            result.add(new RingOwners(ring));
        }
        return result;
    }

    /** A slice is at least two hashes wide, because 0 routes as 1 and no cut may fall between them. */
    private static int seats(List<Bucket> buckets, int members, int maxOwnersPerBucket) {
        int perBucket = maxOwnersPerBucket;
        for (Bucket bucket : buckets) {
            perBucket = Math.min(perBucket, Math.max(1, bucket.range().width() / 2));
        }
        return (int) Math.min(members, (long) perBucket * buckets.size());
    }

    /** Keeps each member where it held the most, as far as balance allows, and gives the rest the free seats. */
    private static void seat(List<Bucket> buckets, List<Holding> holdings, int members, int seats) {
        Quota quota = new Quota(seats, buckets.size());
        BitSet seated = new BitSet();
        holdings.sort(Comparator.comparingInt(holding -> -holding.range().width()));
        for (Holding holding : holdings) {
            if (!seated.get(holding.member()) && quota.room(holding.bucket()) > 0) {
                seated.set(holding.member());
                quota.add(holding.bucket(), 1);
                buckets.get(holding.bucket()).stayers().add(holding);
            }
        }
        int free = seats - seated.cardinality();
        for (int member = 0; member < members && free > 0; member++) {
            if (!seated.get(member)) {
                buckets.get(quota.addToEmptiest()).newcomers().add(member);
                free--;
            }
        }
    }

    private static void slice(Bucket bucket, List<Piece<Integer>> ring) {
        int[] owners = placeStayers(bucket);
        HashRange range = bucket.range();
        int newcomer = 0;
        int start = range.start();
        for (int slice = 0; slice < owners.length; slice++) {
            int owner = owners[slice] == NOBODY ? bucket.newcomers().get(newcomer++) : owners[slice];
            int next = range.start() + (int) ((slice + 1L) * range.width() / owners.length);
            ring.add(new Piece<>(new HashRange(start, next - 1), owner));
            start = next;
        }
    }

    /** Stayers keep their order, each in the slice nearest to what it had. Newcomers get the gaps. */
    private static int[] placeStayers(Bucket bucket) {
        List<Holding> stayers = bucket.stayers();
        stayers.sort(Comparator.comparingInt(Holding::middle));
        int[] owners = new int[stayers.size() + bucket.newcomers().size()];
        Arrays.fill(owners, NOBODY);
        int slice = -1;
        for (int i = 0; i < stayers.size(); i++) {
            long offset = stayers.get(i).middle() - (long) bucket.range().start();
            int nearest = (int) (offset * owners.length / bucket.range().width());
            int lastThatLeavesRoom = owners.length - (stayers.size() - i);
            slice = Math.min(Math.max(nearest, slice + 1), lastThatLeavesRoom);
            owners[slice] = stayers.get(i).member();
        }
        return owners;
    }
}
