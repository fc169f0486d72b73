package io.entrybuckets.proto.internal.wire;

import java.util.Set;

/**
 * What a member tells the coordinator: on connecting, on any change, and as a heartbeat.
 *
 * @param current the newest assignment that it has had, from any coordinator
 * @param finished the sealed segments that it knows to be acknowledged to their end
 * @param unfinished the sealed segments whose dispatcher has told it that they are not
 */
public record GroupReport(Assignment current, Set<Long> finished, Set<Long> unfinished) implements Report {}
