package io.entrybuckets.quorum.internal.merge;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The votes on one offset. A source counts once for a class, however often it repeats itself. */
public final class Ballot<V extends Vote> {
    private final long offset;
    private final List<V> votes = new ArrayList<>(4);
    private @Nullable V leader;
    private int support;

    public Ballot(long offset) {
        this.offset = offset;
    }

    public long offset() {
        return offset;
    }

    /** In the order in which they came. Not to be changed. */
    public List<V> votes() {
        return votes;
    }

    /** The number of sources in the largest class. */
    public int support() {
        return support;
    }

    /** A vote of the largest class. Among equals, it is the class that was first to grow so large. */
    public V leader() {
        return requireNonNull(leader, "an empty ballot has no leader");
    }

    public boolean supportsLeader(V vote) {
        return !isDisputed() || vote.equivalence().equals(leader().equivalence());
    }

    public boolean isDisputed() {
        return support < votes.size();
    }

    /** The number of sources in a class. */
    public int supportOf(Object equivalence) {
        int agreeing = 0;
        for (int i = 0; i < votes.size(); i++) {
            agreeing += votes.get(i).equivalence().equals(equivalence) ? 1 : 0;
        }
        return agreeing;
    }

    /** Counts a vote, unless it is a repeat. */
    public boolean add(V vote) {
        int agreeing = 1;
        for (int i = 0; i < votes.size(); i++) {
            V other = votes.get(i);
            if (other.equivalence().equals(vote.equivalence())) {
                if (other.source().equals(vote.source())) {
                    return false;
                }
                agreeing++;
            }
        }
        votes.add(vote);
        if (agreeing > support) {
            support = agreeing;
            leader = vote;
        }
        return true;
    }

    public void removeIf(Predicate<? super V> withdrawn) {
        List<V> kept = votes.stream().filter(withdrawn.negate()).toList();
        votes.clear();
        leader = null;
        support = 0;
        kept.forEach(this::add);
    }

    /** Whether a source has voted as this vote does. */
    public boolean agrees(String source, V vote) {
        return votes.stream()
                .anyMatch(other ->
                        other.source().equals(source) && other.equivalence().equals(vote.equivalence()));
    }

    /** The sources of each class, the leader's first. */
    public List<Set<String>> sides() {
        Map<Object, Set<String>> sides = new LinkedHashMap<>();
        sides.put(leader().equivalence(), new TreeSet<>());
        for (V vote : votes) {
            sides.computeIfAbsent(vote.equivalence(), any -> new TreeSet<>()).add(vote.source());
        }
        return sides.values().stream().map(Collections::unmodifiableSet).toList();
    }
}
