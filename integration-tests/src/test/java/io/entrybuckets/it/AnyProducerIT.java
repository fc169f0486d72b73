package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.client.BucketBatcher;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.apache.pulsar.client.impl.TypedMessageBuilderImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** However a classic producer batches, compresses, keys or stamps, each key is at one consumer, in order. */
@BothVersions
@ExtendWith(SharedBroker.class)
class AnyProducerIT {
    private static final int NO_KEY = 0;

    @Test
    void everyKindOfProducerAndKeyOnOneTopicKeepsOrderThroughJoinsAndLeaves(Standalone pulsar) throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, 0)) {
            List<UnaryOperator<ProducerBuilder<byte[]>>> batchings = List.of(
                    producer -> producer.batcherBuilder(BatcherBuilder.DEFAULT),
                    producer -> producer.batcherBuilder(BatcherBuilder.KEY_BASED),
                    producer -> producer.batcherBuilder(BucketBatcher.create()),
                    producer -> producer.batcherBuilder(BucketBatcher.create(16)),
                    producer -> producer.enableBatching(false));
            List<org.apache.pulsar.client.api.Producer<byte[]>> producers = new ArrayList<>();
            for (CompressionType compression : CompressionType.values()) {
                for (var batching : batchings) {
                    producers.add(group.own(batching.apply(group.classicProducer())
                            .compressionType(compression)
                            .compressionMinMsgBodySize(0)
                            .create()));
                }
            }
            for (String name : List.of("a", "b", "c")) {
                group.join(name);
            }
            group.awaitOwners(0, "Key_Shared", "a", "b", "c");

            // Every kind while the group stands still, so that a key at two members would show.
            for (int lap = 0; lap < batchings.size(); lap++) {
                sendLap(group, producers.get(lap), lap);
            }
            group.checker.awaitComplete();
            assertThat(Stream.of("a", "b", "c").flatMap(name -> group.tally(name).keys().stream()))
                    .doesNotHaveDuplicates();

            Worker visitor = group.join("visitor");
            for (int lap = batchings.size(); lap < producers.size(); lap++) {
                sendLap(group, producers.get(lap), lap);
                if (lap % 4 == 0) {
                    visitor.close();
                    visitor = group.join("visitor");
                }
            }
            group.finish().assertExactlyOnce();
        }
    }

    /** Sends two messages of a quarter of the keys. A key's form changes between laps, and its hash does not. */
    private static void sendLap(Group group, org.apache.pulsar.client.api.Producer<byte[]> producer, int lap)
            throws Exception {
        List<CompletableFuture<?>> sends = new ArrayList<>();
        for (int i = 0; i < Group.KEYS / 2; i++) {
            int key = i % (Group.KEYS / 4);
            TypedMessageBuilder<byte[]> message = producer.newMessage().value(payload(group, key));
            if (key != NO_KEY && key % 3 == 0) {
                message.keyBytes(new byte[] {(byte) 0xff, 0, (byte) key});
            } else if (key != NO_KEY && (key + lap) % 2 == 0) {
                message.orderingKey(Payload.keyName(key).getBytes(UTF_8)).key("decoy-" + lap);
            } else if (key != NO_KEY) {
                message.key(Payload.keyName(key));
            }
            sends.add(message.sendAsync());
        }
        producer.flush();
        sends.forEach(CompletableFuture::join);
    }

    @ParameterizedTest
    @CsvSource({"9, 3", "-5, 10", "0, 70000"})
    void stampThatIsInvertedOrOutOfRangeCountsAsNone(int min, int max, Standalone pulsar) throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, 0)) {
            Map<String, Ranges> owners = joinTwo(group);

            sendBatchStamped(group, min, max);

            group.finish().assertExactlyOnce();
            owners.forEach(
                    (name, ranges) -> assertThat(group.tally(name).keys()).isEqualTo(Group.keysIn(ranges)));
        }
    }

    @Test
    void messageThatAFalseStampMissesGoesOnceToTheOwnerOfTheStampsNearerEnd(Standalone pulsar) throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, 0)) {
            Map<String, Ranges> owners = joinTwo(group);
            String low = owners.get("a").contains(5) ? "a" : "b";

            sendBatchStamped(group, 5, 5);
            group.checker.awaitComplete();
            assertThat(group.tally(low).handled()).isEqualTo(Group.KEYS);

            sendBatchStamped(group, 0x7000, 0x9000);
            group.finish().assertExactlyOnce();
            assertThat(group.tally(low).handled())
                    .isEqualTo(Group.KEYS + Group.keysIn(owners.get(low)).size());
        }
    }

    private static Map<String, Ranges> joinTwo(Group group) throws Exception {
        group.join("a");
        group.join("b");
        return group.awaitOwners(0, "Key_Shared", "a", "b").members();
    }

    /** Sends one batch of every key, put together here since no batcher would stamp it so. */
    private static void sendBatchStamped(Group group, int min, int max) throws Exception {
        ByteBuf batch = Unpooled.buffer();
        for (int key = 0; key < Group.KEYS; key++) {
            Commands.serializeSingleMessageInBatchWithPayload(
                    new MessageMetadata().setPartitionKey(Payload.keyName(key)),
                    Unpooled.wrappedBuffer(payload(group, key)),
                    batch);
        }
        try (var producer = group.classicProducer().enableBatching(false).create()) {
            var message =
                    (TypedMessageBuilderImpl<byte[]>) producer.newMessage().value(ByteBufUtil.getBytes(batch));
            message.getMetadataBuilder()
                    .setNumMessagesInBatch(Group.KEYS)
                    .setEntryHashMin(min)
                    .setEntryHashMax(max);
            message.send();
        } finally {
            batch.release();
        }
    }

    private static byte[] payload(Group group, int key) {
        return new Payload(key, group.checker.publish(key), Payload.nowMicros()).encode(100);
    }
}
