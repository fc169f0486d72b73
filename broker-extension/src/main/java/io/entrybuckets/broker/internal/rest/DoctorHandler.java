package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.proto.internal.Release;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.loadbalance.LoadManager;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.apache.pulsar.metadata.api.MetadataStore;

/** Gathers what the {@link Doctor} goes by. */
record DoctorHandler(PulsarService pulsar) {
    /** The JSON. */
    record Report(String topic, List<Doctor.Finding> findings) {}

    CompletableFuture<Reply> examine(TopicLayout topic, Request request) {
        return new TopicStatusHandler(pulsar)
                .status(topic, request.withFlag(SegmentStatusHandler.SAMPLE_BATCHES))
                .thenCombine(
                        releases(),
                        (status, releases) -> Reply.json(
                                new Report(status.topic(), new Doctor(status).findings(releases, Release.CURRENT))));
    }

    /** Every live broker advertises its protocol handlers to the load manager, and ours advertises its release. */
    private CompletableFuture<Map<String, Optional<String>>> releases() {
        MetadataStore store = pulsar.getLocalMetadataStore();
        return store.getChildren(LoadManager.LOADBALANCE_BROKERS_ROOT)
                .thenCompose(brokers -> Futures.all(brokers.stream()
                        .map(broker -> store.get(LoadManager.LOADBALANCE_BROKERS_ROOT + "/" + broker)
                                .thenApply(node -> node.map(found -> Map.entry(broker, releaseIn(found.getValue())))))
                        .toList()))
                .thenApply(found -> found.stream()
                        .flatMap(Optional::stream)
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    private static Optional<String> releaseIn(byte[] advertised) {
        try {
            return Optional.ofNullable(ObjectMapperFactory.getMapper()
                    .reader()
                    .readTree(advertised)
                    .at("/protocols/entry-buckets")
                    .textValue());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
