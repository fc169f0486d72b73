package io.entrybuckets.quorum.internal.slots;

import java.util.List;

/**
 * Messages that followed each other in one segment of a cluster.
 *
 * @param segment tells apart the parts of the topic that are acknowledged each on their own
 * @param copies those that have a stamp
 * @param lastId what acknowledges them all, and everything before them in the segment
 * @param keep whether one of them must stay in the cluster, for a reader that understands it
 */
public record CopyBatch(long segment, List<Copy> copies, Object lastId, boolean keep) {}
