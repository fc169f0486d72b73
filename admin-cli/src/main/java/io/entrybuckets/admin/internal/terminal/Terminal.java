package io.entrybuckets.admin.internal.terminal;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Keeps text as text. Whoever may consume a topic chooses names that an administrator's terminal will print. */
public final class Terminal {
    /** What moves the cursor, starts an escape sequence, breaks the line, hides, or turns the direction of writing. */
    private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private static final Pattern NOT_PLAIN_ASCII = Pattern.compile("[^\\r\\n -~]");

    private Terminal() {}

    /** Returns one line, with each control character written as its JSON escape. */
    public static String text(String untrusted) {
        return escape(NOT_TEXT, untrusted);
    }

    /** Returns indented JSON in ASCII, which means the same whatever the terminal's encoding. */
    public static String json(JsonNode untrusted) {
        return escape(NOT_PLAIN_ASCII, untrusted.toPrettyString());
    }

    private static String escape(Pattern unwanted, String text) {
        return unwanted.matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(match.group()
                        .chars()
                        .mapToObj(unit -> String.format("\\u%04x", unit))
                        .collect(Collectors.joining())));
    }
}
