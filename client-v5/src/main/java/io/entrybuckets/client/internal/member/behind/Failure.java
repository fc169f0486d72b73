package io.entrybuckets.client.internal.member.behind;

import io.entrybuckets.proto.internal.progress.KeyProgress;

/**
 * Why a key must wait before its first message is tried again.
 *
 * @param attempts how many have counted
 */
public record Failure(int attempts, long dueAtMillis, boolean inOutage, KeyProgress.Note note) {}
