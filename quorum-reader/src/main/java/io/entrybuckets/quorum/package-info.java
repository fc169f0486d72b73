/**
 * One ordered stream out of several independent ones. {@link io.entrybuckets.quorum.OrderedBucketMerge} merges any
 * streams; {@link io.entrybuckets.quorum.QuorumProducer} and {@link io.entrybuckets.quorum.QuorumReader} write to and
 * read from several Pulsar clusters.
 */
@NullMarked
package io.entrybuckets.quorum;

import org.jspecify.annotations.NullMarked;
