package io.entrybuckets.admin.internal.commands;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.admin.internal.terminal.Failure;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a seek goes: as the route takes it, and what that does in words. */
record SeekTarget(String parameter, String effect) {
    private static final Pattern AGO = Pattern.compile("(\\d{1,6}) *([smhd])(?: ago)?");
    private static final Map<String, ChronoUnit> UNITS =
            Map.of("s", ChronoUnit.SECONDS, "m", ChronoUnit.MINUTES, "h", ChronoUnit.HOURS, "d", ChronoUnit.DAYS);

    static SeekTarget parse(String typed, Instant now) throws Failure {
        String text = typed.strip().toLowerCase(Locale.ROOT);
        Matcher ago = AGO.matcher(text);
        if (text.equals("earliest")) {
            return new SeekTarget(text, "every message that Pulsar still has is delivered again");
        } else if (text.equals("latest")) {
            return new SeekTarget(text, "every message that waits is discarded");
        } else if (ago.matches()) {
            return at(now.minus(Long.parseLong(ago.group(1)), requireNonNull(UNITS.get(ago.group(2)))));
        }
        Instant time;
        try {
            time = OffsetDateTime.parse(typed.strip().replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException e) {
            throw Failure.usage(
                    "'" + typed
                            + "' is no place to seek to: give earliest, latest, how long ago (90s, 15m, 2h, 1d), or a time with its zone (2026-03-01T09:30:00Z).");
        }
        if (time.isAfter(now)) {
            throw Failure.usage(time + " is in the future: give an earlier time, or latest.");
        }
        return at(time);
    }

    private static SeekTarget at(Instant time) {
        long millis = Math.max(0, time.toEpochMilli());
        return new SeekTarget(
                Long.toString(millis),
                "what was published since " + Instant.ofEpochMilli(millis)
                        + " is delivered again, and anything older that waits is discarded");
    }
}
