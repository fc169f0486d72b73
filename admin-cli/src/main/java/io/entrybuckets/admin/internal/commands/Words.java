package io.entrybuckets.admin.internal.commands;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures and states, as people read them. */
final class Words {
    private Words() {}

    static String age(@Nullable Long millis) {
        if (millis == null) {
            return "unknown";
        }
        return millis < 10_000 ? String.format(Locale.ROOT, "%.1fs", (double) millis / 1000) : millis / 1000 + "s";
    }

    /** Turns a constant of the broker's, which may be newer than we are, into words. */
    static String of(String constant) {
        return constant.toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
