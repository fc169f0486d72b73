package io.entrybuckets.broker.internal.pulsar.topic;

import io.entrybuckets.broker.internal.pulsar.catalog.ClassicCatalog;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;

/** The way into a log's reads for a request that has come over HTTP. */
public final class LocalReads {
    private LocalReads() {}

    /** Reads a log that this broker owns, and loads it if need be. It fails with a {@link ReadRefusal}. */
    public static CompletableFuture<LogAnswer> ask(PulsarService pulsar, String log, LogRequest request) {
        return ClassicCatalog.load(pulsar.getBrokerService(), log)
                .handle((loaded, failure) -> {
                    if (failure != null || loaded.isEmpty()) {
                        throw new ReadRefusal(ReadRefusal.Kind.MOVED, log + " cannot be loaded just now: try again");
                    } else if (loaded.get() instanceof SegmentTopic ours) {
                        return ours.reads();
                    }
                    throw new ReadRefusal(
                            ReadRefusal.Kind.FAILED,
                            "entry-buckets does not serve " + log + ": the broker's log says why");
                })
                .thenCompose(reads -> reads.read(request));
    }
}
