package io.entrybuckets.broker.internal.reads;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import io.entrybuckets.proto.internal.pb.PbProof;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;
import org.apache.pulsar.common.protocol.Commands;

/** A log in memory, whose storage answers only when the test lets it. */
final class FakeLog implements Log {
    /** A message as it was written. Its value is empty for a tombstone. */
    record Written(Offset place, String key, String value, TransactionId transaction) {}

    final List<Written> written = new ArrayList<>();
    final Map<TransactionId, Boolean> committed = new HashMap<>();
    final List<Runnable> pending = new ArrayList<>();
    boolean fenced;
    int entriesRead;
    int proofs;

    private final NavigableMap<Offset, StoredEntry> entries = new TreeMap<>();
    private final NavigableMap<Offset, StoredEntry> compacted = new TreeMap<>();
    private Offset start = Offset.before(1, 0);
    private Offset end = start;
    private Offset next = start;

    /** Appends a batch, or one message alone. The texts are a key and its value by turns. */
    void append(TransactionId transaction, String... texts) {
        MessageMetadata metadata = metadata();
        if (transaction != null) {
            metadata.setTxnidMostBits(transaction.coordinator()).setTxnidLeastBits(transaction.sequence());
        }
        ByteBuf payload = Unpooled.buffer();
        for (int i = 0; i < texts.length; i += 2) {
            written.add(
                    new Written(new Offset(next.ledger(), next.entry(), i / 2), texts[i], texts[i + 1], transaction));
            ByteBuf value = Unpooled.copiedBuffer(texts[i + 1], UTF_8);
            if (texts.length == 2) {
                metadata.setPartitionKey(texts[i]);
                payload.writeBytes(value);
            } else {
                metadata.setNumMessagesInBatch(texts.length / 2);
                Commands.serializeSingleMessageInBatchWithPayload(
                        new SingleMessageMetadata().setPartitionKey(texts[i]), value, payload);
            }
        }
        store(Commands.serializeMetadataAndPayload(Commands.ChecksumType.Crc32c, metadata, payload));
    }

    /** Appends one chunk of a message, which counts as written with its last. */
    void appendChunk(String key, String value, int chunk) {
        if (chunk == value.length() - 1) {
            written.add(new Written(next, key, value, null));
        }
        MessageMetadata metadata =
                metadata().setPartitionKey(key).setUuid(value).setChunkId(chunk).setNumChunksFromMsg(value.length());
        store(Commands.serializeMetadataAndPayload(
                Commands.ChecksumType.Crc32c,
                metadata,
                Unpooled.copiedBuffer(value.substring(chunk, chunk + 1), UTF_8)));
    }

    /** Appends proofs as the first release did: each names those before it, but for the ones still in flight. */
    void appendProofMarkers(int count, int inFlight) {
        Offset first = next;
        for (int i = 0; i < count; i++) {
            PbProof proof = new PbProof().setVersion(1);
            proof.setRunStart().setLedger(first.ledger()).setEntry(first.entry());
            proof.setRunEnd().setLedger(first.ledger()).setEntry(first.entry() + Math.max(0, i - inFlight));
            store(Commands.serializeMetadataAndPayload(
                    Commands.ChecksumType.Crc32c,
                    metadata().setProducerName("entry-buckets.proof").setMarkerType(13),
                    Unpooled.wrappedBuffer(proof.toByteArray())));
        }
    }

    void appendGarbage() {
        store(Unpooled.copiedBuffer("not an entry", UTF_8));
    }

    void rollOver() {
        next = Offset.before(next.ledger() + 2, 0);
    }

    /** Keeps the entries that hold a key's last message, and removes the log. */
    void compactAndTrim() {
        compacted.putAll(entries);
        compacted
                .keySet()
                .retainAll(written.stream()
                        .map(message ->
                                last(message.key()).orElseThrow().place().entryStart())
                        .collect(Collectors.toSet()));
        entries.clear();
        rollOver();
        start = next;
        end = next;
    }

    /** The last message of a key that is not of an open or an aborted transaction. */
    Optional<Written> last(String key) {
        return written.stream()
                .filter(message -> message.key().equals(key)
                        && (message.transaction() == null || committed.getOrDefault(message.transaction(), false)))
                .reduce((earlier, later) -> later);
    }

    void answerAll() {
        while (!pending.isEmpty()) {
            pending.remove(0).run();
        }
    }

    private static MessageMetadata metadata() {
        return new MessageMetadata().setProducerName("p").setSequenceId(0).setPublishTime(1);
    }

    private Offset store(ByteBuf entry) {
        Offset place = next;
        entries.put(place, CopiedEntry.copyOf(place, entry));
        entry.release();
        next = Span.entryAt(place).to();
        end = next;
        return place;
    }

    private <T> CompletableFuture<T> later(Supplier<T> answer) {
        return CompletableFuture.supplyAsync(answer, pending::add);
    }

    private static Slice charged(Slice slice, Account account) {
        account.take(slice.entries().stream().mapToLong(StoredEntry::sizeBytes).sum());
        return slice;
    }

    private static Slice first(NavigableMap<Offset, StoredEntry> log, Span span, int count) {
        List<StoredEntry> read = log.subMap(span.from(), span.to()).values().stream()
                .limit(count)
                .toList();
        return new Slice(
                read,
                read.size() < count ? span.to() : read.get(count - 1).span().to());
    }

    @Override
    public String name() {
        return "log";
    }

    @Override
    public Offset start() {
        return start;
    }

    @Override
    public Offset end() {
        return end;
    }

    @Override
    public boolean has(Offset entry) {
        return entries.containsKey(entry.entryStart());
    }

    @Override
    public boolean stampsFollowKeys() {
        return true;
    }

    @Override
    public CompletableFuture<Slice> readForward(Span span, Account account) {
        return later(() -> charged(first(entries, span, 7), account));
    }

    @Override
    public CompletableFuture<List<StoredEntry>> readBackward(Span span, int count, Account account) {
        return later(() -> {
            List<StoredEntry> all =
                    List.copyOf(entries.subMap(span.from(), span.to()).values());
            entriesRead += Math.min(count, all.size());
            return charged(new Slice(all.subList(Math.max(0, all.size() - count), all.size()), span.to()), account)
                    .entries();
        });
    }

    @Override
    public CompletableFuture<Span> lastCompacted() {
        return later(() -> compacted.isEmpty() ? Span.NONE : Span.entryAt(compacted.lastKey()));
    }

    @Override
    public CompletableFuture<Slice> readCompacted(Span span, int count, Account account) {
        return later(() -> charged(first(compacted, span, Math.min(count, 3)), account));
    }

    @Override
    public CompletableFuture<Offset> compactionGapEnd() {
        return later(() -> Offset.START);
    }

    @Override
    public boolean isSettled(Offset entry) {
        return written.stream()
                .noneMatch(message -> message.transaction() != null
                        && !committed.containsKey(message.transaction())
                        && !entry.isBefore(message.place()));
    }

    @Override
    public boolean isAborted(TransactionId transaction, Offset entry) {
        return !committed.get(transaction);
    }

    @Override
    public CompletableFuture<Fate> fateOf(TransactionId transaction, Offset entry) {
        return later(() -> committed.getOrDefault(transaction, false) ? Fate.COMMITTED : Fate.HIDDEN);
    }

    @Override
    public CompletableFuture<Void> proveOwnership() {
        proofs++;
        return later(() -> {
            if (fenced) {
                throw new ReadRefusal(ReadRefusal.Kind.MOVED, "fenced");
            }
            return null;
        });
    }

    @Override
    public void fail(Throwable fault) {
        throw new AssertionError(fault);
    }
}
