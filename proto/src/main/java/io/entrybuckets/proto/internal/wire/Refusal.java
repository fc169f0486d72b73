package io.entrybuckets.proto.internal.wire;

import java.util.Optional;

/** The broker is done with this member, for a reason that a person must act on. */
public record Refusal(String reason) implements Notice {
    /** Opens the text of a refused subscribe, which tells the plugin's refusals from a stock broker's errors. */
    private static final String MARK = "entry-buckets refused: ";

    /** The words by which a client knows that the subscription is busy, as opposed to set up wrongly. */
    public static final String BUSY = "is in use by stock consumers";

    /** Returns the text for an error response of Pulsar's own protocol. */
    public String asErrorText() {
        return MARK + reason;
    }

    /** Finds a refusal in an error's text, around which Pulsar's client may have wrapped a JSON object. */
    public static Optional<Refusal> in(String errorText) {
        int mark = errorText.indexOf(MARK);
        if (mark < 0) {
            return Optional.empty();
        }
        int wrapper = errorText.lastIndexOf("\",\"reqId\"");
        int end = wrapper > mark ? wrapper : errorText.length();
        return Optional.of(new Refusal(errorText.substring(mark + MARK.length(), end)));
    }
}
