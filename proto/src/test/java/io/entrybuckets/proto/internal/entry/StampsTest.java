package io.entrybuckets.proto.internal.entry;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.Random;
import java.util.Set;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StampsTest {
    private static final String STAMP_1_TO_2 = "880201" + "900202";

    /** The broker reads a stamp from the bytes, and the client through Pulsar's getters. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void brokerAndClientAgreeOnAnyEntry(int seed) {
        Random random = new Random(seed);
        for (int i = 0; i < 2_000; i++) {
            MessageMetadata metadata =
                    new MessageMetadata().setProducerName("p").setSequenceId(i).setPublishTime(i);
            int min = random.nextInt(5) == 0 ? -1 : hash(random);
            int max = random.nextInt(5) == 0 ? -1 : hash(random);
            if (min != -1) {
                metadata.setEntryHashMin(min);
            }
            if (max != -1) {
                metadata.setEntryHashMax(max);
            }
            if (random.nextBoolean()) {
                metadata.setNumMessagesInBatch(1 + random.nextInt(9));
            }
            metadata.setPartitionKey("key-" + i).addProperty().setKey("k").setValue("v".repeat(random.nextInt(300)));
            Commands.ChecksumType checksum =
                    random.nextBoolean() ? Commands.ChecksumType.Crc32c : Commands.ChecksumType.None;
            ByteBuf stored = Commands.serializeMetadataAndPayload(checksum, metadata, Unpooled.EMPTY_BUFFER);
            if (random.nextBoolean()) {
                stored = Commands.addBrokerEntryMetadata(stored, Set.of());
            }

            assertThat(Stamps.read(metadata, stored))
                    .as("seed %d, entry %d", seed, i)
                    .isEqualTo(Stamps.of(metadata, min, max));
            stored.release();
        }
    }

    @Test
    void entryThatOnlyPulsarCanParseMayHoldAnyKey() {
        // A publish time whose tenth byte says that more follows.
        ByteBuf stored = entry("18ffffffffffffffffffff" + STAMP_1_TO_2);
        MessageMetadata metadata = parse(stored);

        assertThat(Pulsar5Stamps.of(metadata)).isEqualTo(new HashRange(1, 2));
        assertThat(Stamps.read(metadata, stored)).isEqualTo(HashRange.ALL);
        assertThat(CopiedEntry.copyOf(new Offset(1, 1, 0), stored).stampAdmits("any"))
                .isTrue();
    }

    /** A property's value, a cipher key's own property and a packed number, each longer than what holds it. */
    @ParameterizedTest
    @ValueSource(strings = {"22040a001206", "6a0a0a0012001a040a001206", "fa010180"})
    void brokerAndClientAgreeWhenDamageRunsIntoTheStamp(String damaged) {
        ByteBuf stored = entry(damaged + STAMP_1_TO_2 + "1800" + "188000");
        MessageMetadata metadata = parse(stored);

        assertThat(Stamps.read(metadata, stored))
                .isEqualTo(Pulsar5Stamps.of(metadata))
                .isNotEqualTo(new HashRange(1, 2));
    }

    private static ByteBuf entry(String lastFields) {
        byte[] metadata = HexFormat.of().parseHex("0a0170" + "1001" + "1802" + "5803" + lastFields);
        return Unpooled.buffer().writeInt(metadata.length).writeBytes(metadata);
    }

    private static MessageMetadata parse(ByteBuf stored) {
        MessageMetadata metadata = new MessageMetadata();
        Commands.parseMessageMetadata(stored.duplicate(), metadata);
        return metadata;
    }

    private static int hash(Random random) {
        return random.nextInt(4) == 0 ? random.nextInt() : random.nextInt(HashRange.MAX_HASH + 1);
    }
}
