package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.pb.PbStamp;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;

/** Tells from an entry's metadata alone which hashes it may hold. Dispatcher and client must agree on this. */
public final class Stamps {
    private static final HashRange ANY = new HashRange(KeyHash.routed(0), HashRange.MAX_HASH);

    private Stamps() {}

    /**
     * As {@link #of}, for a stored entry. It reads the stamp from the bytes, since Pulsar 4 has no getter for it.
     * Pulsar accepts some damage that our parser does not. Such an entry may hold any hash, and clients sort it out.
     */
    public static HashRange read(MessageMetadata entry, ByteBuf stored) {
        ByteBuf bytes = stored.duplicate();
        Commands.skipBrokerEntryMetadataIfExist(bytes);
        Commands.skipChecksumIfPresent(bytes);
        return parse(entry, bytes, bytes.readInt());
    }

    /** As {@link #read(MessageMetadata, ByteBuf)}, given the bytes of the metadata alone. */
    public static HashRange read(MessageMetadata entry, byte[] metadata) {
        return parse(entry, Unpooled.wrappedBuffer(metadata), metadata.length);
    }

    private static HashRange parse(MessageMetadata entry, ByteBuf metadata, int sizeBytes) {
        PbStamp stamp = new PbStamp();
        try {
            stamp.parseFrom(metadata, sizeBytes);
        } catch (RuntimeException damaged) {
            return HashRange.ALL;
        }
        return of(entry, stamp.getEntryHashMin(), stamp.getEntryHashMax());
    }

    /**
     * Returns the stamp; without a valid one, a single message's key hash, or the whole ring for a batch.
     *
     * @param min the entry's {@code entry_hash_min}, or -1; likewise {@code max}
     */
    public static HashRange of(MessageMetadata entry, int min, int max) {
        if (0 <= min && min <= max && max <= HashRange.MAX_HASH) {
            return new HashRange(KeyHash.routed(min), KeyHash.routed(max));
        }
        if (entry.hasNumMessagesInBatch()) {
            return ANY;
        }
        int hash = outerHash(entry, ANY);
        return new HashRange(hash, hash);
    }

    /** Returns the hash that an entry goes by if it is not opened: that of the key in its own metadata. */
    public static int outerHash(MessageMetadata entry, HashRange stamp) {
        int hash = KeyHash.of(
                entry.hasOrderingKey() ? entry.getOrderingKey() : null,
                entry.hasPartitionKey() ? entry.getPartitionKey() : null);
        return Ranges.routed(KeyHash.routed(hash), stamp);
    }
}
