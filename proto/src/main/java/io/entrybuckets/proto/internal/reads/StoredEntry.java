package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a log, to take messages out of. Any method throws an unchecked exception if the entry is not what its
 * metadata says. For one thread at a time.
 */
public interface StoredEntry {
    /** A producer states the size, and Pulsar's own limit on an entry is 5 MB. A chunked message can be larger. */
    int MAX_MESSAGE_BYTES = 64 << 20;

    /** One message out of its entry. */
    interface Message {
        Offset place();

        /** Uncompressed. If the entry is encrypted, this is its whole payload. */
        byte[] value();

        int sizeBytes();
    }

    default Span span() {
        return Span.entryAt(start());
    }

    Offset start();

    int sizeBytes();

    long publishMillis();

    boolean isMarker();

    /** For a marker: returns the offset from which a backward search meets only markers up to this one. */
    Offset leap(ProofMarkers markers);

    /** Of the payload as it is stored, with those of the other chunks of its message. */
    int wholeBytes();

    /** What it takes beside the payload to open it: a codec's output, a copy of that, and a message out of a batch. */
    long openingBytes();

    @Nullable
    TransactionId transaction();

    /** Whether its stamp leaves room for a key that has no ordering key beside it. */
    boolean stampAdmits(String key);

    boolean isEncrypted();

    /** Whether its keys cannot be seen. Outside a batch, the key is never encrypted. */
    boolean hidesKeys();

    /** Whether it is a chunk of a message other than the last, which stands for the whole. */
    boolean isEarlyChunk();

    int chunks();

    /** Whether it is chunk {@code number} of the message that ends in {@code last}. */
    boolean isChunkOf(StoredEntry last, int number);

    /** Returns this last chunk with the payloads of all chunks, in their order. */
    StoredEntry joined(Collection<StoredEntry> chunks);

    void forEachKey(Consumer<String> action);

    /**
     * Returns the last message that fits a query. One that is encrypted or chunked comes as it is stored. Not for a key
     * if the entry {@link #hidesKeys}.
     */
    @Nullable
    Message find(Query query);

    /** Returns a message of a payload that is whole and not encrypted, unless compaction has removed it. */
    @Nullable
    Message open(int wanted);
}
