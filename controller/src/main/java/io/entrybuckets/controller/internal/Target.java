package io.entrybuckets.controller.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap.Piece;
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
    /** A range of one segment, for one member. */
    record Grant(long segmentId, HashRange range, long memberId) {}

    /** No members, and nothing assigned. */
    public static final Target EMPTY = new Target(new long[0], Collections.emptySortedMap());

    /** Member ids in rising order. {@link RingOwners} name a member by its index here. */
    private final long[] members;

    private final SortedMap<Long, RingOwners> segments;

    private Target(long[] members, SortedMap<Long, RingOwners> segments) {
        this.members = members;
        this.segments = segments;
    }

    /** Returns the ranges, by segment id, of each of these members. A segment in which it has none is left out. */
    public SortedMap<Long, SortedMap<Long, Ranges>> rangesOf(Collection<Long> memberIds) {
        SortedMap<Long, SortedMap<Long, Ranges>> result = new TreeMap<>();
        memberIds.forEach(memberId -> result.put(memberId, new TreeMap<>()));
        segments.forEach((segmentId, owners) -> owners.ownedIn(HashRange.ALL).stream()
                .filter(piece -> result.containsKey(members[piece.value()]))
                .collect(groupingBy(piece -> members[piece.value()], mapping(Piece::range, toList())))
                .forEach((memberId, ranges) ->
                        requireNonNull(result.get(memberId)).put(segmentId, Ranges.of(ranges))));
        result.replaceAll((memberId, ranges) -> Collections.unmodifiableSortedMap(ranges));
        return result;
    }

    /** Returns the members of this target that have gained or lost a hash since an earlier one. */
    public SortedSet<Long> changedSince(Target earlier) {
        Target before = earlier.forMembers(members);
        SortedSet<Long> segmentIds = new TreeSet<>(segments.keySet());
        segmentIds.addAll(before.segments.keySet());
        BitSet changed = new BitSet();
        for (long id : segmentIds) {
            ownersOf(id).markGainers(before.ownersOf(id), changed);
            before.ownersOf(id).markGainers(ownersOf(id), changed);
        }
        SortedSet<Long> memberIds = new TreeSet<>();
        changed.stream().forEach(index -> memberIds.add(members[index]));
        return memberIds;
    }

    /** Returns how many hashes of some ranges each member owns. */
    Map<Long, Integer> widthsIn(long segmentId, Ranges ranges) {
        Map<Long, Integer> widths = new TreeMap<>();
        ownersOf(segmentId).widthsIn(ranges.list()).forEach((owner, width) -> widths.put(members[owner], width));
        return widths;
    }

    int memberCount() {
        return members.length;
    }

    boolean has(long segmentId) {
        return segments.containsKey(segmentId);
    }

    RingOwners ownersOf(long segmentId) {
        return segments.getOrDefault(segmentId, RingOwners.NONE);
    }

    /** Returns a target for the same members that holds just these segments. */
    Target withSegments(SortedMap<Long, RingOwners> replacement) {
        return new Target(members, replacement);
    }

    /** Returns this target with some ranges given to other members. */
    Target with(List<Grant> grants) {
        Map<Long, List<Piece<Integer>>> changes = new TreeMap<>();
        grants.forEach(grant -> changes.computeIfAbsent(grant.segmentId(), id -> new ArrayList<>())
                .add(new Piece<>(grant.range(), indexOf(grant.memberId(), members))));
        SortedMap<Long, RingOwners> result = new TreeMap<>(segments);
        changes.forEach(
                (segmentId, pieces) -> result.put(segmentId, ownersOf(segmentId).with(pieces)));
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
        SortedMap<Long, RingOwners> renumbered = new TreeMap<>(segments);
        renumbered.replaceAll((id, owners) -> owners.renumbered(newIndex));
        return new Target(group, renumbered);
    }

    private static int indexOf(long memberId, long[] group) {
        int found = Arrays.binarySearch(group, memberId);
        return found >= 0 ? found : RingOwners.NOBODY;
    }
}
