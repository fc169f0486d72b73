package io.entrybuckets.broker.internal.pulsar.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Time;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.Test;

class PartitionDeletionsTest {
    private static final TopicName TOPIC = TopicName.get("persistent://acme/shop/a b-partition-x");

    private final PartitionDeletions deletions = new PartitionDeletions();

    private static String logOf(int partition) {
        return "/managed-ledgers/" + TOPIC.getPersistenceNamingEncoding() + "-partition-" + partition;
    }

    @Test
    void deletionIsKeptUntilTheTopicIsDeleted() {
        deletions.onNodeDeleted(logOf(0) + "/cursor-partition-0", 1);
        deletions.onNodeDeleted(logOf(1), 1);
        assertThat(deletions.has(TOPIC, 0)).isFalse();
        assertThat(deletions.has(TOPIC, 1)).isTrue();
        deletions.onNodeDeleted(ClassicCatalog.partitionsPath(TOPIC), 2);
        assertThat(deletions.has(TOPIC, 1)).isFalse();
    }

    @Test
    void nothingIsVouchedForAcrossAGapOrAnOverflow() {
        deletions.listenFrom(Time.NEVER);
        assertThat(deletions.hasAllSince(20)).isFalse();
        deletions.listenFrom(10);
        assertThat(deletions.hasAllSince(5)).isFalse();
        assertThat(deletions.hasAllSince(20)).isTrue();
        for (int partition = 0; partition <= PartitionDeletions.MAX_PARTITIONS; partition++) {
            deletions.onNodeDeleted(logOf(partition), 30);
        }
        assertThat(deletions.has(TOPIC, 0)).isFalse();
        assertThat(deletions.hasAllSince(20)).isFalse();
    }
}
