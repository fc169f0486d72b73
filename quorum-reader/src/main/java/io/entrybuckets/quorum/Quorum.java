package io.entrybuckets.quorum;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * N named sources, and the number T of them that must agree. To tolerate F faulty and C crashed sources, take T = F + 1
 * and N = 2F + C + 1.
 *
 * @param <S> what it takes to open a source. Under one name, a value that is not {@code equals} is another source.
 * @param sources from 1 to 16. It is copied, and iterates in the order of the names.
 * @param threshold from 1 to the number of sources
 */
public record Quorum<S>(Map<String, S> sources, int threshold) {
    private static final int MAX_SOURCES = 16;

    public Quorum {
        sources = Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(sources)));
        if (sources.isEmpty()) {
            throw refusal("A quorum has no sources");
        }
        if (sources.size() > MAX_SOURCES) {
            throw refusal("A quorum takes at most " + MAX_SOURCES + " sources, not " + sources.size());
        }
        if (threshold < 1 || threshold > sources.size()) {
            throw refusal("The threshold T = " + threshold + " must be from 1 to the number of sources, N = "
                    + sources.size());
        }
    }

    private static IllegalArgumentException refusal(String problem) {
        return new IllegalArgumentException(
                problem + ". To tolerate F faulty and C crashed sources, take T = F + 1 and N = 2F + C + 1.");
    }
}
