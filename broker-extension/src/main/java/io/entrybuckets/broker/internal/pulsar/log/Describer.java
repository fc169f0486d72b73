package io.entrybuckets.broker.internal.pulsar.log;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.entry.Costs;
import io.entrybuckets.proto.internal.entry.SlicedBatch;
import io.entrybuckets.proto.internal.entry.Stamps;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.netty.buffer.ByteBuf;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.allocator.PulsarByteBufAllocator;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/** Turns stored entries into {@link LogEntry}s, from their metadata alone. That is null for a corrupt entry. */
record Describer(Segment segment, PersistentSubscription subscription) {
    /** The heap that an entry in the window takes beside its buffer's memory, without compressed pointers. */
    private static final int ENTRY_OVERHEAD_BYTES = 384;

    /** 2^64 over the golden ratio, whose multiples spread evenly. */
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    /** Whether it is a marker, or of an aborted transaction, or acknowledged singly. */
    boolean isHidden(Entry entry, @Nullable MessageMetadata metadata) {
        return (metadata != null && segment.hides(metadata, entry.getPosition()))
                || subscription.getCursor().isMessageDeleted(entry.getPosition());
    }

    /** A corrupt entry goes to every member, whose client stops with an error: nobody has acknowledged it. */
    LogEntry<ByteBuf> describe(Entry entry, @Nullable MessageMetadata metadata) {
        int messages = metadata == null ? 1 : Math.max(1, metadata.getNumMessagesInBatch());
        HashRange stamp = metadata == null ? HashRange.ALL : segment.stamp(metadata, entry.getDataBuffer());
        long cost = metadata == null ? SegmentReport.cost(0, messages) : Costs.of(metadata);
        Traits traits = metadata == null
                ? new Traits(Traits.Form.UNREADABLE, Traits.BY_STAMP, false, 0, 0, 0)
                : traitsOf(entry, metadata, stamp);
        // Keeping only a buffer lets the entry give its bytes back to the broker's limit on reads in flight.
        ByteBuf data = EntryBuffers.keep(entry.getDataBuffer(), PulsarByteBufAllocator.DEFAULT);
        return new LogEntry<>(
                Offset.before(entry.getLedgerId(), entry.getEntryId()),
                stamp,
                messages,
                cost,
                EntryBuffers.heldBytes(data) + ENTRY_OVERHEAD_BYTES,
                data,
                traits);
    }

    private Traits traitsOf(Entry entry, MessageMetadata metadata, HashRange stamp) {
        // Some clients send a delayed message as a batch of one.
        Traits.Form form =
                isDelayed(metadata) && metadata.hasNumMessagesInBatch() ? Traits.Form.SINGLE : formOf(entry, metadata);
        boolean keyless = !metadata.hasOrderingKey() && !metadata.hasPartitionKey();
        long deliverAtMillis = isDelayed(metadata) ? deliveryTimeOf(metadata) : 0;
        int hash = stamp.width() == 1 ? Traits.BY_STAMP : Stamps.outerHash(metadata, stamp);
        boolean needsOrigin = form.isChunk() || stamp.contains(KeyHash.routed(0));
        return form == Traits.Form.SINGLE && hash == Traits.BY_STAMP && !keyless && deliverAtMillis == 0
                ? Traits.PLAIN
                : new Traits(
                        form,
                        hash,
                        keyless,
                        needsOrigin ? originOf(metadata) : 0,
                        deliverAtMillis,
                        Costs.surcharge(metadata));
    }

    /** No client puts a delayed message into a batch with others. */
    private static boolean isDelayed(MessageMetadata metadata) {
        return metadata.hasDeliverAtTime() && metadata.getNumMessagesInBatch() == 1;
    }

    private long deliveryTimeOf(MessageMetadata metadata) {
        long asked = Math.max(0, metadata.getDeliverAtTime());
        return segment.topic().isDelayedDeliveryEnabled() ? asked : Math.min(asked, Traits.DELAY_IGNORED);
    }

    private static Traits.Form formOf(Entry entry, MessageMetadata metadata) {
        if (!metadata.hasNumMessagesInBatch()) {
            int chunks = metadata.hasNumChunksFromMsg() && metadata.hasChunkId() ? metadata.getNumChunksFromMsg() : 1;
            return chunks <= 1
                    ? Traits.Form.SINGLE
                    : metadata.getChunkId() < chunks - 1 ? Traits.Form.CHUNK : Traits.Form.LAST_CHUNK;
        } else if (!SlicedBatch.isPlausible(metadata, entry.getLength()) || !PartId.fits(entry.getLedgerId())) {
            return Traits.Form.UNREADABLE;
        }
        return metadata.getEncryptionKeysCount() > 0 ? Traits.Form.ENCRYPTED_BATCH : Traits.Form.BATCH;
    }

    /** This picks the slice of keyless messages, and what is stored goes by slices. So it must never change. */
    private static int originOf(MessageMetadata metadata) {
        long mixed = (metadata.getProducerName().hashCode() + metadata.getSequenceId()) * SPREAD;
        return Integer.rotateLeft((int) (mixed >>> Integer.SIZE), Short.SIZE);
    }
}
