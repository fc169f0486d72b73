package io.entrybuckets.admin.internal.quorum;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.SettingsFile;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A file of {@code name = value} lines that remembers where each stood, which {@link Properties} does not. */
final class ConfLines {
    private static final Pattern COMMENT = Pattern.compile("(^|\\h)#.*|^\\h*[;!].*");
    private static final Pattern PADDING = Pattern.compile("^[\\h\\uFEFF]+|(?<!\\h)\\h+$");
    private static final Pattern QUOTED = Pattern.compile("^([\"'])(.*)\\1$");

    /** One line. A mistake in it is reported without its value, unless the caller knows that to be no secret. */
    record Line(Path file, int number, String name, String value) {
        Failure mistake(String problem) {
            return Failure.usage(file + ", line " + number + ": " + problem + (problem.endsWith(".") ? "" : "."));
        }

        int count() throws Failure {
            if (!value.matches("\\+?[0-9]{1,9}") || Integer.parseInt(value) == 0) {
                throw mistake(name + " is '" + value + "': give a whole number from 1 to 999999999");
            }
            return Integer.parseInt(value);
        }

        /** A relative path starts from the file, so that it means the same wherever the command runs. */
        Path path() throws Failure {
            try {
                return file.toAbsolutePath().resolveSibling(value);
            } catch (InvalidPathException e) {
                throw mistake(name + " is not a path: " + e.getReason());
            }
        }
    }

    private final Path file;
    private final Map<String, Line> untaken = new LinkedHashMap<>();

    private ConfLines(Path file) {
        this.file = file;
    }

    static ConfLines read(Path file) throws Failure {
        ConfLines conf = new ConfLines(file);
        String all = SettingsFile.text(
                file, conf::unusable, "is over 1 MiB: check --config", "does not exist: check --config");
        int number = 0;
        for (String text : all.lines().toList()) {
            conf.add(++number, COMMENT.matcher(trim(text)).replaceFirst(""));
        }
        return conf;
    }

    /** The lines that nobody has taken, in the file's order. */
    List<Line> untaken() {
        return List.copyOf(untaken.values());
    }

    /** Takes a setting, in any letter case. One with an empty value counts as left out. */
    Optional<Line> take(String name) {
        return Optional.ofNullable(untaken.remove(name.toLowerCase(Locale.ROOT)))
                .filter(line -> !line.value().isEmpty());
    }

    Failure unusable(String problem) {
        return Failure.usage(file + " " + problem + ".");
    }

    private void add(int number, String text) throws Failure {
        if (text.isEmpty()) {
            return;
        }
        int equals = text.indexOf('=');
        String name = trim(text.substring(0, Math.max(0, equals)));
        String value = QUOTED.matcher(trim(text.substring(equals + 1))).replaceFirst("$2");
        Line line = new Line(file, number, name, value);
        if (!name.matches("[\\w.-]+")) {
            throw line.mistake("write it as name = value, with a name of letters, digits and . _ -");
        }
        Line earlier = untaken.put(name.toLowerCase(Locale.ROOT), line);
        if (earlier != null) {
            throw line.mistake(name + " is also set on line " + earlier.number() + ": remove one");
        }
    }

    private static String trim(String text) {
        return PADDING.matcher(text).replaceAll("");
    }
}
