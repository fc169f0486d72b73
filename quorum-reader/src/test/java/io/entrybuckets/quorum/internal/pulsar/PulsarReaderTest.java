package io.entrybuckets.quorum.internal.pulsar;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.RETURNS_SELF;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumReader;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.Test;

class PulsarReaderTest {
    @Test
    @SuppressWarnings("unchecked")
    void runningOutOfMemoryIsNotTakenForASilentCluster() throws Exception {
        StreamConsumer<byte[]> consumer = mock();
        when(consumer.receive()).thenThrow(new OutOfMemoryError());
        StreamConsumerBuilder<byte[]> builder = mock(StreamConsumerBuilder.class, RETURNS_SELF);
        when(builder.subscribeAsync()).thenReturn(CompletableFuture.completedFuture(consumer));
        PulsarClient client = mock();
        when(client.<byte[]>newStreamConsumer(any())).thenReturn(builder);
        Quorum<ClusterTopic> one = new Quorum<>(Map.of("a", new ClusterTopic(client, "orders")), 1);

        try (QuorumReader<byte[]> reader =
                QuorumReader.builder(Schema.bytes(), one, "audit").create()) {
            assertThatThrownBy(() -> {
                        // The first may give the configuration.
                        reader.receive(Duration.ofSeconds(30));
                        reader.receive(Duration.ofSeconds(30));
                    })
                    .hasMessageContaining("broke down")
                    .hasCauseInstanceOf(OutOfMemoryError.class);
        }
    }
}
