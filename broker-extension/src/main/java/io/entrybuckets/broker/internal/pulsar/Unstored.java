package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.pulsar.log.LentEntry;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.concurrent.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.EntryBatchSizes;
import org.apache.pulsar.broker.service.RedeliveryTrackerDisabled;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/** Sends a consumer entries that no log has. They keep their order with all else, and need and cost no permit. */
public final class Unstored {
    private Unstored() {}

    /**
     * The future completes when these, and all that was written before, have left.
     *
     * @param birth of the subscription, if the consumer is a member
     */
    public static Future<Void> send(Consumer to, List<byte[]> payloads, @Nullable String birth) {
        List<Entry> entries = new ArrayList<>(payloads.size());
        EntryBatchSizes sizes = EntryBatchSizes.get(payloads.size());
        for (byte[] payload : payloads) {
            sizes.setBatchSize(entries.size(), 1);
            entries.add(entry(payload, birth));
        }
        return to.cnx()
                .getCommandSender()
                .sendMessagesToConsumer(
                        to.consumerId(),
                        to.getSubscription().getTopicName(),
                        to.getSubscription(),
                        -1,
                        entries,
                        sizes,
                        null,
                        RedeliveryTrackerDisabled.REDELIVERY_TRACKER_DISABLED,
                        Commands.DEFAULT_CONSUMER_EPOCH);
    }

    private static Entry entry(byte[] bytes, @Nullable String birth) {
        MessageMetadata metadata = new MessageMetadata()
                .setProducerName(Plugin.NAME)
                .setSequenceId(0)
                .setPublishTime(0);
        metadata.addProperty().setKey(Release.PROPERTY).setValue(Release.CURRENT);
        if (birth != null) {
            metadata.addProperty().setKey(Birth.PROPERTY).setValue(birth);
        }
        ByteBuf payload = Unpooled.wrappedBuffer(bytes);
        ByteBuf frame = Commands.serializeMetadataAndPayload(
                Commands.ChecksumType.Crc32c, metadata.setUncompressedSize(bytes.length), payload);
        payload.release();
        return new LentEntry(NoticeCodec.LEDGER, 0, frame);
    }
}
