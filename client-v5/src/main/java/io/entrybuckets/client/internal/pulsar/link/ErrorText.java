package io.entrybuckets.client.internal.pulsar.link;

import java.util.List;

/** The failures that Pulsar gives no type of their own. Nothing else in the client depends on Pulsar's wording. */
public enum ErrorText {
    /** What Pulsar 4 says to the lookup of a scalable topic. */
    NO_SCALABLE_TOPICS("Invalid topic domain"),
    /** The broker answers "topic not found" to any failure of a watch, so only the text tells. */
    TOPIC_MISSING("Scalable topic not found", "Namespace not found", "Namespace does not exist"),
    /** Pulsar's other words for a log that does not exist, where its name is a partition's. */
    PARTITION_MISSING(
            "Partition metadata not found",
            "Illegal topic partition name",
            "Found partitioned metadata for non-partitioned topic"),
    /** Only a stock broker minds that a control consumer asks to be non-durable. */
    STOCK_BROKER_TO_MEMBER("Durable subscription with the same name"),
    /** Only a stock broker minds that a reader's link is both shared and compacted. */
    STOCK_BROKER_TO_READER("readCompacted only allowed");

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> texts;

    ErrorText(String... texts) {
        this.texts = List.of(texts);
    }

    public boolean isIn(Throwable error) {
        return isIn(String.valueOf(error.getMessage()));
    }

    public boolean isIn(String error) {
        return texts.stream().anyMatch(error::contains);
    }
}
