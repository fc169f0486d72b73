package io.entrybuckets.broker.internal.pulsar.ops;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.singly.Omissions;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.netty.buffer.ByteBuf;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads on in a log until it meets the message that is {@link Wanted}. It has an event loop of its own. */
final class BlockerSearch implements LogReader.Listener, EventLoop.Owner {
    /** {@code after} is the point that skips the message, or null if its entry cannot be opened. */
    record Found(Blocker blocker, int key, @Nullable Offset after) {}

    /** A watermark moves past other lanes' entries by itself, so only a lane that has never had an owner needs many. */
    private static final int MAX_ENTRIES = 100_000;

    private final Wanted wanted;
    private final Omissions<ByteBuf> omissions;
    private final Offset end;
    private final EventLoop loop;
    private final LogReader log;
    private final CompletableFuture<Optional<Found>> result = new CompletableFuture<>();
    private int entriesRead;

    private BlockerSearch(BucketSubscription subscription, Wanted wanted) {
        this.wanted = wanted;
        omissions = subscription.omissions();
        end = Offsets.after(subscription.segment().lastReadable());
        loop = subscription.segment().newLoop(this);
        log = subscription.newReader(ReadKind.CATCH_UP, loop, this);
    }

    static CompletableFuture<Optional<Found>> in(BucketSubscription subscription, Wanted wanted) {
        BlockerSearch search = new BlockerSearch(subscription, wanted);
        search.loop.execute(() -> search.readFrom(wanted.start().entryStart()));
        search.loop.open();
        // Every outcome comes on the loop.
        return search.result.whenComplete((found, error) -> search.log.close());
    }

    @Override
    public void onRead(ReadKind reader, List<LogEntry<ByteBuf>> entries, Offset to) {
        try {
            entries.stream()
                    .flatMap(entry -> firstIn(entry).stream())
                    .findFirst()
                    .ifPresentOrElse(found -> result.complete(Optional.of(found)), () -> readFrom(to));
        } finally {
            entriesRead += entries.size();
            entries.forEach(entry -> entry.data().release());
        }
    }

    private void readFrom(Offset from) {
        if (!from.isBefore(end)) {
            result.complete(Optional.empty());
        } else if (entriesRead >= MAX_ENTRIES) {
            onFault(new Refused("The next " + MAX_ENTRIES + " entries hold no message of that lane: start a"
                    + " consumer, which moves the lane past them, and ask again."));
        } else {
            log.read(from, end);
        }
    }

    private Optional<Found> firstIn(LogEntry<ByteBuf> entry) {
        Offset entryEnd = Offset.after(entry.start().ledger(), entry.start().entry());
        if (!wanted.mayBeIn(entry.stamp(), entryEnd)) {
            return Optional.empty();
        }
        BitSet omitted = wanted instanceof Wanted.At ? null : omissions.of(Slices.ALL, entry);
        List<OpenedEntry.Message> messages = OpenedEntry.messagesOf(entry.start(), entry.stamp(), entry.data())
                .orElse(null);
        if (messages == null) {
            return wanted.stopsAt(entryEnd)
                    ? Optional.of(
                            new Found(OpenedEntry.unopened(entry), entry.stamp().start(), null))
                    : Optional.empty();
        }
        for (int i = 0; i < messages.size(); i++) {
            boolean acknowledged = omitted != null
                    && omitted.get(messages.get(i).shown().position().index());
            Optional<Blocker> taken = acknowledged ? Optional.empty() : wanted.take(messages.get(i));
            if (taken.isPresent()) {
                Offset after =
                        i + 1 < messages.size() ? messages.get(i + 1).shown().position() : entryEnd;
                return Optional.of(new Found(taken.get(), messages.get(i).key(), after));
            }
        }
        return Optional.empty();
    }

    @Override
    public void onReadFailed(ReadKind reader) {
        onFault(new Refused("The broker cannot read the segment's storage: its log says why."));
    }

    @Override
    public void onFault(Throwable fault) {
        result.completeExceptionally(fault);
    }
}
