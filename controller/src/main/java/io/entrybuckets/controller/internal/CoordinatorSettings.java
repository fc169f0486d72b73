package io.entrybuckets.controller.internal;

/**
 * The limits and timings of one coordinator.
 *
 * @param leaseMillis how long a member may stay silent
 * @param maxMembers the largest group; further members are refused
 * @param maxOwnersPerBucket how many members may share a bucket; 1 never cuts one
 * @param rebucketAfterMillis how long members must outnumber buckets before more buckets are asked for
 * @param rebucketCooldownMillis the least time between two such requests
 * @param maxBucketsPerSegment the most buckets to ask for; 1 never asks
 * @param balanceByLoad whether ranges move from members that lag to members with room
 * @param stuckMemberMillis how long a member may take nothing before it loses ranges; 0 for ever
 */
public record CoordinatorSettings(
        int leaseMillis,
        int maxMembers,
        int maxOwnersPerBucket,
        long rebucketAfterMillis,
        long rebucketCooldownMillis,
        int maxBucketsPerSegment,
        boolean balanceByLoad,
        long stuckMemberMillis) {

    public CoordinatorSettings {
        requireAtLeast(1, leaseMillis, "leaseMillis");
        requireAtLeast(1, maxMembers, "maxMembers");
        requireAtLeast(1, maxOwnersPerBucket, "maxOwnersPerBucket");
        requireAtLeast(0, rebucketAfterMillis, "rebucketAfterMillis");
        requireAtLeast(0, rebucketCooldownMillis, "rebucketCooldownMillis");
        requireAtLeast(1, maxBucketsPerSegment, "maxBucketsPerSegment");
        requireAtLeast(0, stuckMemberMillis, "stuckMemberMillis");
    }

    private static void requireAtLeast(long least, long value, String name) {
        if (value < least) {
            throw new IllegalArgumentException(name + " must be at least " + least + ", but is " + value);
        }
    }
}
