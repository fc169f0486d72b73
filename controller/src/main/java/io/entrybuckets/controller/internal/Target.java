package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Who should own each hash of each segment: the assignments of a whole group. Immutable. */
public final class Target {
    /** No members, and nothing assigned. */
    public static final Target EMPTY = new Target(new long[0], Collections.emptySortedMap());

    /** Member ids in rising order. {@link Owners} name a member by its index here. */
    private final long[] members;

    private final SortedMap<Long, Owners> segments;

    private Target(long[] members, SortedMap<Long, Owners> segments) {
        this.members = members;
        this.segments = segments;
    }

    /** Returns the ranges, by segment id, of each of these members. A segment in which it has none is left out. */
    public SortedMap<Long, SortedMap<Long, Ranges>> rangesOf(Collection<Long> memberIds) {
        SortedMap<Long, SortedMap<Long, Ranges>> result = new TreeMap<>();
        BitSet wanted = new BitSet();
        for (long memberId : memberIds) {
            result.put(memberId, new TreeMap<>());
            int index = indexOf(memberId, members);
            if (index != Owners.NOBODY) {
                wanted.set(index);
            }
        }
        segments.forEach((segmentId, owners) -> piecesOf(wanted, owners)
                .forEach((memberId, pieces) ->
                        result.computeIfAbsent(memberId, id -> new TreeMap<>()).put(segmentId, Ranges.of(pieces))));
        result.replaceAll((memberId, ranges) -> Collections.unmodifiableSortedMap(ranges));
        return result;
    }

    private Map<Long, List<HashRange>> piecesOf(BitSet wanted, Owners owners) {
        Map<Long, List<HashRange>> pieces = new TreeMap<>();
        for (int piece = 0; piece < owners.pieces(); piece++) {
            int owner = owners.owner(piece);
            if (owner != Owners.NOBODY && wanted.get(owner)) {
                pieces.computeIfAbsent(members[owner], id -> new ArrayList<>()).add(owners.range(piece));
            }
        }
        return pieces;
    }

    /** Returns the members of this target that have gained or lost a hash since an earlier one. */
    public SortedSet<Long> changedSince(Target earlier) {
        Target before = earlier.forMembers(members);
        SortedSet<Long> segmentIds = new TreeSet<>(segments.keySet());
        segmentIds.addAll(before.segments.keySet());
        BitSet changed = new BitSet();
        segmentIds.forEach(id -> ownersOf(id).markDifferences(before.ownersOf(id), changed));
        SortedSet<Long> memberIds = new TreeSet<>();
        changed.stream().forEach(index -> memberIds.add(members[index]));
        return memberIds;
    }

    /** Returns how many hashes of some ranges each member owns. */
    Map<Long, Integer> widthsIn(long segmentId, Ranges ranges) {
        Owners owners = ownersOf(segmentId);
        Map<Long, Integer> widths = new TreeMap<>();
        for (HashRange range : ranges.list()) {
            for (int piece = owners.pieceAt(range.start()); piece <= owners.pieceAt(range.end()); piece++) {
                if (owners.owner(piece) != Owners.NOBODY) {
                    widths.merge(
                            members[owners.owner(piece)],
                            owners.overlap(piece, range).width(),
                            Integer::sum);
                }
            }
        }
        return widths;
    }

    int memberCount() {
        return members.length;
    }

    boolean has(long segmentId) {
        return segments.containsKey(segmentId);
    }

    Owners ownersOf(long segmentId) {
        return segments.getOrDefault(segmentId, Owners.NONE);
    }

    /** Returns a target for the same members that holds just these segments. */
    Target withSegments(SortedMap<Long, Owners> replacement) {
        return new Target(members, replacement);
    }

    /** Returns this target with some ranges, listed by segment id, given to the members that they name. */
    Target withHoldings(Map<Long, List<RingMap.Piece<Long>>> holdings) {
        SortedMap<Long, Owners> result = new TreeMap<>(segments);
        holdings.forEach((segmentId, pieces) -> {
            List<RingMap.Piece<Integer>> changes = pieces.stream()
                    .map(piece -> new RingMap.Piece<>(piece.range(), indexOf(piece.value(), members)))
                    .toList();
            result.put(segmentId, ownersOf(segmentId).with(changes));
        });
        return withSegments(result);
    }

    /** Returns this target for another group: newcomers own nothing, and what leavers had has no owner. */
    Target forMembers(Collection<Long> memberIds) {
        return forMembers(memberIds.stream().mapToLong(Long::longValue).sorted().toArray());
    }

    private Target forMembers(long[] group) {
        if (Arrays.equals(group, members)) {
            return this;
        }
        int[] newIndex =
                Arrays.stream(members).mapToInt(id -> indexOf(id, group)).toArray();
        SortedMap<Long, Owners> renumbered = new TreeMap<>(segments);
        renumbered.replaceAll((id, owners) -> owners.renumbered(newIndex));
        return new Target(group, renumbered);
    }

    private static int indexOf(long memberId, long[] group) {
        int found = Arrays.binarySearch(group, memberId);
        return found >= 0 ? found : Owners.NOBODY;
    }
}
