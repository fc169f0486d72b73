package io.entrybuckets.proto.internal.reads;

/** How fresh an answer must be. */
public enum Level {
    EVENTUAL("eventual"),
    AT_LEAST("at-least"),
    LINEARIZABLE("linearizable");

    /** Its name in a URL and on the command line. */
    public final String label;

    Level(String label) {
        this.label = label;
    }
}
