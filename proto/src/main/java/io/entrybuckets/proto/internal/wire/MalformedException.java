package io.entrybuckets.proto.internal.wire;

/** Bytes or text that should have been one of our messages, and are not. */
public final class MalformedException extends Exception {
    private static final long serialVersionUID = 1;

    /** Names what was expected, such as "report", and what is wrong with it. */
    public MalformedException(String what, RuntimeException cause) {
        super("malformed " + what + " (" + cause.getMessage() + ")", cause);
    }
}
