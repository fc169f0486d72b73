package io.entrybuckets.client.internal.member;

/** Whether the application may still start on a message that it was handed a while ago. */
public enum Standing {
    GOOD,
    /** It will be delivered again, here or elsewhere, or has been acknowledged. */
    VOID,
    /** The member has no lease just now, and will know once the broker answers. */
    UNKNOWN
}
