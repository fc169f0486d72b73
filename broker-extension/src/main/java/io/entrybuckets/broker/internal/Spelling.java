package io.entrybuckets.broker.internal;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;

/** Tells what a name in broker.conf was meant to be. Letter case and punctuation do not count. */
final class Spelling {
    /** Enough for a letter left out or two swapped. The nearest of Pulsar's own, "entryFilters…", takes five. */
    private static final int MAX_EDITS = 3;

    private Spelling() {}

    static boolean roughlyStartsWith(String name, String prefix) {
        return edits(StringUtils.left(letters(name), prefix.length()), letters(prefix)) <= MAX_EDITS;
    }

    static String nearest(String name, List<String> candidates) {
        return candidates.stream()
                .min(Comparator.comparingInt(candidate -> edits(letters(candidate), letters(name))))
                .orElseThrow();
    }

    /** Shows what an editor hides, such as the byte-order mark that sticks to the first name of a file. */
    static String visible(String text) {
        StringBuilder shown = new StringBuilder();
        text.chars().forEach(c -> shown.append(' ' <= c && c <= '~' ? Character.toString(c) : "\\u%04X".formatted(c)));
        return shown.toString();
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
    }

    @SuppressWarnings("deprecation") // Its successor is in a library that not every broker has.
    private static int edits(String one, String other) {
        return StringUtils.getLevenshteinDistance(one, other);
    }
}
