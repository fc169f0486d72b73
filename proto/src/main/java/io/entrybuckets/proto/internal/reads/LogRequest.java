package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.Identity;
import org.jspecify.annotations.Nullable;

/**
 * What a read asks of one log.
 *
 * @param tokenTopic the topic that the caller's token is of, if it has one
 * @param atLeast how far the copy must reach
 * @param sealed whether the caller's layout shows the segment as sealed
 */
public record LogRequest(
        Query query, Level level, @Nullable String tokenTopic, Offset atLeast, boolean sealed, int waitMillis) {
    public static final int MAX_WAIT_MILLIS = 300_000;

    /** A consumer with this property is a reader's link to a log, and no subscription. */
    public static final String LINK_PROPERTY = Identity.PREFIX + "reader";

    public LogRequest {
        if (waitMillis < 0 || waitMillis > MAX_WAIT_MILLIS) {
            throw new IllegalArgumentException("A read waits from 0 to " + MAX_WAIT_MILLIS + " ms, not " + waitMillis);
        }
    }

    /** Whether the answer must hold every write that the log has acknowledged. */
    public boolean wantsEveryWrite() {
        return level == Level.LINEARIZABLE || atLeast.equals(Token.UNPLACED) || (level == Level.AT_LEAST && sealed);
    }
}
