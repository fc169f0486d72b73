package io.entrybuckets.quorum.internal.merge;

import static java.util.stream.Collectors.toCollection;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sets of source names, as events carry them. */
public final class Names {
    private Names() {}

    /** A set that cannot be changed, and prints the same in every run. */
    public static Set<String> sorted(Stream<String> names) {
        Set<String> sorted = names.collect(toCollection(TreeSet::new));
        return Collections.unmodifiableSet(sorted);
    }

    /** The names in a roster whose bits are set. */
    public static Set<String> of(List<String> roster, int mask) {
        return sorted(IntStream.range(0, roster.size())
                .filter(index -> (mask >> index & 1) != 0)
                .mapToObj(roster::get));
    }
}
