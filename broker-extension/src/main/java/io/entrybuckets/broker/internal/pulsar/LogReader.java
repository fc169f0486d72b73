package io.entrybuckets.broker.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.Reader;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.bookkeeper.mledger.impl.EntryImpl;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.allocator.PulsarByteBufAllocator;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.protocol.Markers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One of a dispatcher's two readers. It turns stored entries into {@link LogEntry}s from their metadata alone, and
 * leaves out markers and aborted transactions.
 *
 * <p>It reads through a non-durable cursor of its own, so Pulsar's cache and read limits apply, and nothing that it does
 * can disturb a stock dispatcher that takes the subscription over. Owned by the event loop.
 */
final class LogReader {
    /** Gets the outcome of each read, on the loop. */
    interface Listener {
        /** Comes before the read that holds the entry. The metadata is valid only during the call. */
        void onHeadEntry(LogEntry<ByteBuf> entry, MessageMetadata metadata);

        void onRead(Reader reader, List<LogEntry<ByteBuf>> entries, Offset to);

        void onReadFailed(Reader reader);
    }

    private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);

    /** The heap that an entry in the window takes beside its buffer's memory, without compressed pointers. */
    private static final int ENTRY_OVERHEAD_BYTES = 384;

    private static final int MAX_READ_BYTES = 1 << 20;

    private final Reader reader;
    private final SegmentTopic topic;
    private final ManagedLedger ledger;
    private final SegmentSubscription subscription;
    private final EventLoop loop;
    private final Listener listener;
    private @Nullable ManagedCursor cursor;
    private @Nullable Callback inFlight;
    private boolean failing;

    LogReader(Reader reader, SegmentTopic topic, SegmentSubscription subscription, EventLoop loop, Listener listener) {
        this.reader = reader;
        this.topic = topic;
        this.ledger = topic.getManagedLedger();
        this.subscription = subscription;
        this.loop = loop;
        this.listener = listener;
    }

    void read(Offset from, @Nullable Offset limit) {
        Position first = ledger.getNextValidPosition(Offsets.lastBefore(from));
        Offset end = limit == null && topic.isSealed() ? Offsets.after(ledger.getLastConfirmedEntry()) : limit;
        if (end != null && !Offsets.before(first).isBefore(end)) {
            inFlight = null;
            loop.execute(() -> listener.onRead(reader, List.of(), end.max(from)));
            return;
        }
        Callback callback = new Callback(from, limit);
        inFlight = callback;
        ServiceConfiguration conf = topic.getBrokerService().getPulsar().getConfig();
        int entries = conf.getDispatcherMaxReadBatchSize();
        long bytes = Math.min(conf.getDispatcherMaxReadSizeBytes(), MAX_READ_BYTES);
        try {
            ManagedCursor open = open();
            open.seek(first, true);
            if (limit == null) {
                open.asyncReadEntriesOrWait(entries, bytes, callback, null, topic.getMaxReadPosition());
            } else {
                open.asyncReadEntries(entries, bytes, callback, null, Offsets.lastBefore(limit));
            }
        } catch (ManagedLedgerException e) {
            callback.readEntriesFailed(e, this);
        }
    }

    /** Pulsar does not wake a read that waits at the end of a log when the log is sealed, so it starts over. */
    void onSealed() {
        Callback waiting = inFlight;
        if (waiting != null && (requireNonNull(cursor).cancelPendingReadRequest() || waiting.awaitsSeal)) {
            read(waiting.from, waiting.limit);
        }
    }

    void close() {
        if (cursor != null) {
            cursor.cancelPendingReadRequest();
            ledger.removeWaitingCursor(cursor);
            ledger.asyncDeleteCursor(cursor.getName(), new IgnoreOutcome(), null);
        }
    }

    private ManagedCursor open() throws ManagedLedgerException {
        if (cursor == null) {
            cursor = ledger.newNonDurableCursor(PositionFactory.EARLIEST, "entry-buckets-" + UUID.randomUUID());
            // The durable cursor stands for this subscription in the cache's count of expected reads.
            cursor.setAlwaysInactive();
        }
        return cursor;
    }

    private void onEntries(List<Entry> read, Offset from, @Nullable Offset limit) {
        failing = false;
        inFlight = null;
        List<LogEntry<ByteBuf>> entries = new ArrayList<>(read.size());
        Offset to = from;
        try {
            for (Entry entry : read) {
                if (limit == null
                        || Offset.before(entry.getLedgerId(), entry.getEntryId())
                                .isBefore(limit)) {
                    to = Offset.after(entry.getLedgerId(), entry.getEntryId());
                    take(entry, entries);
                } else {
                    to = limit;
                }
            }
        } catch (RuntimeException | Error fault) {
            entries.forEach(entry -> entry.data().release());
            throw fault;
        } finally {
            read.forEach(Entry::release);
        }
        if (read.isEmpty() && limit != null) {
            // There should have been entries. Pulsar skips a lost ledger only if the operator allows it.
            to = Offsets.before(requireNonNull(cursor).getReadPosition()).min(limit);
            if (!from.isBefore(to)) {
                listener.onReadFailed(reader);
                return;
            }
        }
        listener.onRead(reader, entries, to);
    }

    private void take(Entry entry, List<LogEntry<ByteBuf>> entries) {
        MessageMetadata metadata = metadataOf(entry);
        if (!isHidden(entry, metadata)) {
            LogEntry<ByteBuf> described = describe(entry, metadata);
            entries.add(described);
            if (reader == Reader.HEAD && metadata != null) {
                listener.onHeadEntry(described, metadata);
            }
        } else if (reader == Reader.HEAD && Markers.isReplicatedSubscriptionSnapshotMarker(metadata)) {
            // Pulsar wants them in order, and only this reader goes one way.
            subscription.onSnapshotMarker(entry);
        }
    }

    private void onFailure(ManagedLedgerException error, Callback read) {
        if (!read.equals(inFlight)) {
            return;
        }
        if (error instanceof ManagedLedgerException.NoMoreEntriesToReadException && reader == Reader.HEAD) {
            read.awaitsSeal = true;
            if (topic.isSealed()) {
                onSealed();
            }
            return;
        }
        inFlight = null;
        if (!failing) {
            LOG.warn("[{}] Cannot read from {}, and will try again: {}", topic.getName(), read.from, error.toString());
        }
        failing = true;
        listener.onReadFailed(reader);
    }

    /** Returns null for a corrupt entry. The result may be the thread's own instance, valid until the next call. */
    static @Nullable MessageMetadata metadataOf(Entry entry) {
        MessageMetadata parsed = entry.getMessageMetadata();
        return parsed != null ? parsed : metadataOf(entry.getDataBuffer());
    }

    static @Nullable MessageMetadata metadataOf(ByteBuf stored) {
        return Commands.peekMessageMetadata(stored.duplicate(), "", -1);
    }

    private boolean isHidden(Entry entry, @Nullable MessageMetadata metadata) {
        if (metadata != null) {
            if (Markers.isServerOnlyMarker(metadata)) {
                return true;
            }
            if (metadata.hasTxnidMostBits() && metadata.hasTxnidLeastBits()) {
                TxnID transaction = new TxnID(metadata.getTxnidMostBits(), metadata.getTxnidLeastBits());
                if (topic.isTxnAborted(transaction, entry.getPosition())) {
                    return true;
                }
            }
        }
        // Stock consumers that had the subscription before us may have acknowledged it singly.
        return subscription.getCursor().isMessageDeleted(entry.getPosition());
    }

    /** A corrupt entry goes to every owner, whose client stops with an error: nobody has acknowledged it. */
    private static LogEntry<ByteBuf> describe(Entry entry, @Nullable MessageMetadata metadata) {
        int messages = metadata == null ? 1 : Math.max(1, metadata.getNumMessagesInBatch());
        HashRange stamp =
                metadata == null ? HashRange.ALL : BrokerVersion.RUNNING.stamp(metadata, entry.getDataBuffer());
        long cost = SegmentReport.cost(metadata == null ? 0 : metadata.getUncompressedSize(), messages);
        // Keeping only a buffer lets the entry give its bytes back to the broker's limit on reads in flight.
        ByteBuf data = EntryBuffers.keep(entry.getDataBuffer(), PulsarByteBufAllocator.DEFAULT);
        return new LogEntry<>(
                Offset.before(entry.getLedgerId(), entry.getEntryId()),
                stamp,
                messages,
                cost,
                EntryBuffers.heldBytes(data) + ENTRY_OVERHEAD_BYTES,
                data);
    }

    /** Returns another reference to an entry's bytes, with a reader index of its own. */
    static Entry share(LogEntry<ByteBuf> entry) {
        Position position =
                PositionFactory.create(entry.start().ledger(), entry.start().entry());
        return EntryImpl.createWithRetainedDuplicate(position, entry.data(), 0);
    }

    private final class Callback implements AsyncCallbacks.ReadEntriesCallback {
        private final Offset from;
        private final @Nullable Offset limit;
        private boolean awaitsSeal;

        Callback(Offset from, @Nullable Offset limit) {
            this.from = from;
            this.limit = limit;
        }

        @Override
        public void readEntriesComplete(List<Entry> read, Object context) {
            loop.execute(() -> onEntries(read, from, limit), () -> read.forEach(Entry::release));
        }

        @Override
        public void readEntriesFailed(ManagedLedgerException error, Object context) {
            loop.execute(() -> onFailure(error, this));
        }
    }

    /** Deleting a non-durable cursor only takes it off a list, and fails only if the ledger has done so already. */
    static final class IgnoreOutcome implements AsyncCallbacks.DeleteCursorCallback {
        @Override
        public void deleteCursorComplete(Object context) {}

        @Override
        public void deleteCursorFailed(ManagedLedgerException error, Object context) {}
    }
}
