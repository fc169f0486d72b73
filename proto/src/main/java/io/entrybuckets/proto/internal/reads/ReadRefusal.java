package io.entrybuckets.proto.internal.reads;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A read that is not answered. The message gives the cause and the fix. */
public final class ReadRefusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What a caller goes by. It takes a kind that it does not know for {@link #FAILED}. */
    public enum Kind {
        /** This broker does not serve the log any more. Look its owner up, and ask again. */
        MOVED,
        /** Ask again in a moment. */
        UNAVAILABLE,
        /** The copy did not get far enough in time. */
        BEHIND,
        SCAN_LIMIT,
        /** An ancestor has a message of the key, and a later log may have dropped a newer one. */
        DROPPED,
        /** Several partitions hold the key. */
        AMBIGUOUS,
        TOO_LARGE,
        ENCRYPTED,
        MIRROR,
        FOREIGN_TOKEN,
        NOT_ENABLED,
        NO_TOPIC,
        FAILED;

        public static Kind named(String name) {
            return Stream.of(values())
                    .filter(kind -> kind.name().equals(name))
                    .findAny()
                    .orElse(FAILED);
        }
    }

    private final Kind kind;
    private final long reachedMillis;

    public ReadRefusal(Kind kind, String reason) {
        this(kind, reason, Long.MAX_VALUE);
    }

    /** {@code reachedMillis} is the publish time of the oldest entry that a scan has looked at. */
    public ReadRefusal(Kind kind, String reason, long reachedMillis) {
        super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        this.kind = kind;
        this.reachedMillis = reachedMillis;
    }

    /** Returns the refusal that a future has failed with, if it is of this kind. */
    public static Optional<ReadRefusal> in(@Nullable Throwable failure, Kind kind) {
        return in(failure).filter(refusal -> refusal.kind == kind);
    }

    /** Returns the refusal that a future has failed with, if that is what it is. */
    public static Optional<ReadRefusal> in(@Nullable Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return cause instanceof ReadRefusal refusal ? Optional.of(refusal) : Optional.empty();
    }

    public Kind kind() {
        return kind;
    }

    public String reason() {
        return requireNonNull(getMessage());
    }

    public long reachedMillis() {
        return reachedMillis;
    }
}
