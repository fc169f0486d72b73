package io.entrybuckets.proto.internal.wire;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The broker does not serve this member, for a reason that a person must act on. */
public record Refusal(Kind kind, String reason) implements Notice {
    /** What a client goes by. It takes a kind that it does not know for {@link #OTHER}. */
    public enum Kind {
        OTHER,
        NOT_ENABLED,
        /** The subscription is gone, and perhaps its topic. */
        DELETED,
        /** Stock consumers have the subscription, or another consumer has this stable id. */
        BUSY,
        /** This broker's settings are unusable. */
        BAD_SETTING;

        static Kind named(String name) {
            return Stream.of(values())
                    .filter(kind -> kind.name().equals(name))
                    .findAny()
                    .orElse(OTHER);
        }
    }

    /** Tells the plugin's refusals from a stock broker's errors. Pulsar's client may wrap the text in a JSON object. */
    private static final Pattern ERROR_TEXT =
            Pattern.compile("entry-buckets refused \\((\\w+)\\): (.*?)(\",\"reqId\".*)?", Pattern.DOTALL);

    public Refusal(String reason) {
        this(Kind.OTHER, reason);
    }

    /** Returns the text for an error response of Pulsar's own protocol. */
    public String asErrorText() {
        return "entry-buckets refused (" + kind + "): " + reason;
    }

    /** Finds a refusal in an error's text. */
    public static Optional<Refusal> in(String errorText) {
        Matcher text = ERROR_TEXT.matcher(errorText.substring(Math.max(0, errorText.indexOf("entry-buckets refused"))));
        return text.matches() ? Optional.of(new Refusal(Kind.named(text.group(1)), text.group(2))) : Optional.empty();
    }
}
