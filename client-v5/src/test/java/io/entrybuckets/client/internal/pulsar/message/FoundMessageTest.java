package io.entrybuckets.client.internal.pulsar.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.client.internal.pulsar.reader.Addresses;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.junit.jupiter.api.Test;

class FoundMessageTest {
    @Test
    void aFoundMessageHasItsValueKeyAndPlace() {
        String log = "persistent://public/default/orders-partition-3";
        Offset place = Offset.before(5, 8);
        byte[] metadata = new MessageMetadata()
                .setProducerName("till")
                .setSequenceId(1)
                .setPublishTime(2)
                .setPartitionKey("k")
                .toByteArray();

        Message<String> found =
                FoundMessage.of(3, log, Schema.STRING, new StoredMessage(place, metadata, null, "v".getBytes(UTF_8)));

        assertThat(found.value()).isEqualTo("v");
        assertThat(found.key()).contains("k");
        assertThat(found.producerName()).contains("till");
        assertThat(found.topic()).isEqualTo(log);
        assertThat(Addresses.of(found.id())).isEqualTo(new MessageAddress(3, place));
    }
}
