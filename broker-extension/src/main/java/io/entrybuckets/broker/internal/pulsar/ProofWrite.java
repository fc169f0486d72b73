package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.reads.ProofMarker;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.reads.Span;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.service.Topic;
import org.jspecify.annotations.Nullable;

/** Proves that this broker owns a log, by appending a marker: a successor would have fenced the ledger. */
final class ProofWrite {
    private ProofWrite() {}

    static boolean isPossible(SegmentTopic topic) {
        return !topic.getManagedLedger().isTerminated()
                && !topic.isMigrated()
                && topic.getShadowSourceTopic().isEmpty();
    }

    /** Gives the marker's place, on a thread of Pulsar's, or fails with a {@link ReadRefusal}. */
    static CompletableFuture<Offset> to(SegmentTopic topic, Span earlierProofs) {
        // A write to a terminated ledger would make Pulsar fence the topic.
        if (topic.getManagedLedger().isTerminated()) {
            return CompletableFuture.failedFuture(
                    new ReadRefusal(Kind.UNAVAILABLE, topic.getName() + " is being sealed: try again"));
        }
        CompletableFuture<Offset> written = new CompletableFuture<>();
        ByteBuf marker = ProofMarker.create(
                topic.plugin().pulsar().getConfig().getClusterName(), System.currentTimeMillis(), earlierProofs);
        try {
            topic.publishMessage(marker, new Topic.PublishContext() {
                @Override
                public boolean isMarkerMessage() {
                    return true;
                }

                @Override
                public void completed(@Nullable Exception failure, long ledgerId, long entryId) {
                    if (failure == null) {
                        BrokerVersion.RUNNING.letConsumersPassMarkers(topic);
                        written.complete(Offset.before(ledgerId, entryId));
                    } else {
                        written.completeExceptionally(new ReadRefusal(
                                Kind.MOVED,
                                "Broker " + topic.plugin().pulsar().getBrokerId() + " cannot prove that it owns "
                                        + topic.getName() + " (" + failure.getMessage() + "): try again"));
                    }
                }
            });
        } finally {
            marker.release();
        }
        return written;
    }
}
