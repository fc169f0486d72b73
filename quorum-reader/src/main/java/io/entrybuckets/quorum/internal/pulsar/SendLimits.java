package io.entrybuckets.quorum.internal.pulsar;

import java.time.Duration;

/** What a producer grants each cluster. */
public record SendLimits(long bufferBytes, Duration timeout) {}
