package io.entrybuckets.quorum;

import java.util.List;
import java.util.Set;

/**
 * What a {@link QuorumReader} hands over: a {@link QuorumMessage} or, in order with those, news of the clusters. Only a
 * {@link Gap} can mean that the application lacks something. Ranges of offsets include both ends.
 *
 * @param <T> the messages' value
 */
public sealed interface QuorumEvent<T>
        permits QuorumMessage,
                QuorumEvent.Gap,
                QuorumEvent.Missed,
                QuorumEvent.Divergence,
                QuorumEvent.Unconfirmed,
                QuorumEvent.Rejected,
                QuorumEvent.Unchecked,
                QuorumEvent.Stall,
                QuorumEvent.Configured,
                QuorumEvent.Unreachable {

    /**
     * The reader skips these offsets, because too few clusters agree on them. The slot's next message follows.
     *
     * @param heldBy clusters that had a copy of some of them
     * @param atStart whether they precede the first message of the slot for a reader that began without a checkpoint.
     *     It cannot tell them from messages that were acknowledged before, or have expired.
     */
    record Gap<T>(WriterSlot slot, long fromOffset, long toOffset, Set<String> heldBy, boolean atStart)
            implements QuorumEvent<T> {}

    /** A gap in one cluster: it went past these offsets without the agreed messages. That is no fault of its own. */
    record Missed<T>(String cluster, WriterSlot slot, long fromOffset, long toOffset) implements QuorumEvent<T> {}

    /**
     * Clusters hold different messages for one offset, so some cluster has one that the writer never sent.
     *
     * @param sides the clusters that hold each version. If one was handed over, it is the first. A cluster that holds
     *     two versions is on two sides.
     */
    record Divergence<T>(WriterSlot slot, long offset, List<Set<String>> sides) implements QuorumEvent<T> {}

    /**
     * Copies between these offsets are dropped, because the other clusters have moved on without them. They are forged,
     * or their writer died or failed while it sent them. If the slot goes on, a {@link Gap} follows.
     */
    record Unconfirmed<T>(WriterSlot slot, long fromOffset, long toOffset, Set<String> heldBy)
            implements QuorumEvent<T> {}

    /** A cluster holds messages that no {@link QuorumProducer} of this version wrote. They are not handed over. */
    record Rejected<T>(String cluster, int messages, String reason) implements QuorumEvent<T> {}

    /** A cluster lags by more than the reader remembers, so its copies are dropped without a comparison. */
    record Unchecked<T>(String cluster, WriterSlot slot, long offset) implements QuorumEvent<T> {}

    /**
     * Slots have copies, and have had no agreement for the set time. It repeats while that lasts.
     *
     * @param slots how many wait for these clusters
     * @param slot the one that has waited longest
     * @param offset the first offset in it of which there is a copy
     * @param heldBy the clusters that have a copy of that
     * @param silent the clusters that the slots wait for
     */
    record Stall<T>(int slots, WriterSlot slot, long offset, Set<String> heldBy, Set<String> silent)
            implements QuorumEvent<T> {}

    /** A configuration is in place, for all that follows. */
    record Configured<T>(Set<String> clusters, int threshold) implements QuorumEvent<T> {}

    /**
     * Subscribing to a cluster or receiving from it failed, and the reader tries again. If the topic does not exist,
     * the cause is a {@code NotFoundException}. A connection that drops later is
     * not reported: Pulsar's client restores it, and the cluster is just silent meanwhile.
     */
    record Unreachable<T>(String cluster, Throwable cause) implements QuorumEvent<T> {}
}
