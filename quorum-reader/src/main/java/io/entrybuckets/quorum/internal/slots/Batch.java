package io.entrybuckets.quorum.internal.slots;

import java.util.List;

/**
 * Messages that followed each other in a cluster.
 *
 * @param copies those that have a stamp
 * @param lastId what acknowledges them all, and everything before them
 * @param keep whether one of them must stay in the cluster, for a reader that understands it
 */
public record Batch(List<Copy> copies, Object lastId, boolean keep) {}
