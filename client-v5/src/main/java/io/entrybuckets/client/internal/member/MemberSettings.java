package io.entrybuckets.client.internal.member;

/**
 * What an application chooses about its member.
 *
 * @param ackGroupMillis how long an acknowledgement may wait for others, unless a handover or a child waits for it
 * @param prefetchBytes how much is fetched ahead of the application, over all segments
 */
public record MemberSettings(long ackGroupMillis, long prefetchBytes) {}
