package io.entrybuckets.client.internal.pulsar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.entrybuckets.client.EntryBuckets;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.junit.jupiter.api.Test;

class ClientBuilderTest {
    @Test
    void optionsReachPulsarsBuilderAndTheClientIsOurs() throws Exception {
        PulsarClientBuilder builder = EntryBuckets.builder();
        assertThat(builder.operationTimeout(Duration.ofSeconds(7))).isSameAs(builder);
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                PulsarClient client = builder.serviceUrl("pulsar://localhost:" + silent.getLocalPort())
                        .build()) {
            assertThat(((Client) client).connections.getConfiguration().getOperationTimeoutMs())
                    .isEqualTo(7_000);
        }
    }

    @Test
    void aMistakeThrowsWhatPulsarsBuilderThrows() {
        Throwable stock = catchThrowable(() -> PulsarClient.builder().build());
        assertThatThrownBy(() -> EntryBuckets.builder().build())
                .hasSameClassAs(stock)
                .hasMessage(stock.getMessage());
    }
}
