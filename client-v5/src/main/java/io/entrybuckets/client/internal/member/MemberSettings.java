package io.entrybuckets.client.internal.member;

/**
 * What an application chooses about its member.
 *
 * @param ackGroupMillis how long an acknowledgement may wait for others, unless a handover or a child waits for it
 * @param prefetchBytes how much is fetched ahead of the application, over all segments
 * @param reportsLoad false if the inbox serves several topics, since a move in one would say little of the whole
 * @param tracksOwnership whether the application is told which keys it owns
 * @param graceMillis how long the coordinator keeps the ranges of a member with a stable id that has gone
 * @param firstSession above every session number of an earlier consumer with this member id
 */
public record MemberSettings(
        long ackGroupMillis,
        long prefetchBytes,
        boolean reportsLoad,
        boolean tracksOwnership,
        int graceMillis,
        long firstSession) {}
