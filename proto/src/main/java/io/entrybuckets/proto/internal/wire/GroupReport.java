package io.entrybuckets.proto.internal.wire;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a member tells the coordinator: on connecting, on any change, and as a heartbeat.
 *
 * @param current the newest assignment that it has had, from any coordinator
 * @param finished the sealed segments that it knows to be acknowledged to their end
 * @param unfinished the sealed segments whose dispatcher has told it that they are not
 * @param load null until it has worked for a while under this assignment
 * @param stuck null unless its application has taken nothing for at least a lease
 * @param graceMillis how long its ranges are kept for it once it has gone; 0 unless its id is a stable one
 */
public record GroupReport(
        Assignment current,
        Set<Long> finished,
        Set<Long> unfinished,
        @Nullable Load load,
        @Nullable Stuck stuck,
        int graceMillis)
        implements Report {
    /** A report that says nothing of the application. */
    public GroupReport(Assignment current, Set<Long> finished, Set<Long> unfinished) {
        this(current, finished, unfinished, null, null, 0);
    }
}
