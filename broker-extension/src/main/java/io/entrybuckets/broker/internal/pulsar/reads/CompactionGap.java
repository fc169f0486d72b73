package io.entrybuckets.broker.internal.pulsar.reads;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.persistent.PulsarCompactorSubscription;
import org.apache.pulsar.compaction.Compactor;

/**
 * Finds the entries that compaction has never seen, because a truncation, a skip or a backlog quota has moved its cursor
 * past them. Pulsar goes on serving the compacted ledger, whose messages they may have replaced. For any thread.
 *
 * <p>Such a move wipes the ledger's id from the cursor. The next compaction carries the old messages over and stores an
 * id again, so the gap is noted before that starts.
 */
public final class CompactionGap {
    private static final String PROPERTY = ManagedCursor.CURSOR_INTERNAL_PROPERTY_PREFIX + Identity.PREFIX + "gap.v1";
    private static final Pattern NOTE = Pattern.compile("(\\d{1,18}):(\\d{1,18})");

    private CompactionGap() {}

    /** Returns where the last gap ends, or the start of the log. */
    static CompletableFuture<Offset> end(Segment log) {
        return log.topic().getSubscription(Compactor.COMPACTION_SUBSCRIPTION)
                        instanceof PulsarCompactorSubscription compactor
                ? sinceCompaction(log, compactor.getCursor()).thenApply(end -> end.max(noted(compactor.getCursor())))
                : completedFuture(Offset.START);
    }

    /** Before a compaction. It leaves a topic that is not enabled as it is. */
    public static CompletableFuture<Void> note(Segment log, Topics topics) {
        if (!(log.topic().getSubscription(Compactor.COMPACTION_SUBSCRIPTION)
                instanceof PulsarCompactorSubscription compactor)) {
            return completedFuture(null);
        }
        ManagedCursor cursor = compactor.getCursor();
        return sinceCompaction(log, cursor)
                .thenCompose(end -> noted(cursor).isBefore(end)
                        ? topics.read(log.wholeTopic())
                                .thenCompose(found ->
                                        found.filter(TopicLayout::enabled).isPresent()
                                                ? cursor.putCursorProperty(PROPERTY, end.ledger() + ":" + end.entry())
                                                : completedFuture(null))
                        : completedFuture(null));
    }

    private static CompletableFuture<Offset> sinceCompaction(Segment log, ManagedCursor cursor) {
        return log.topic()
                .getTopicCompactionService()
                .getLastCompactedPosition()
                .thenApply(horizon -> {
                    Position passed = cursor.getMarkDeletedPosition();
                    return horizon != null
                                    && passed.compareTo(horizon) > 0
                                    && !cursor.getProperties().containsKey(Compactor.COMPACTED_TOPIC_LEDGER_PROPERTY)
                            ? Offsets.after(passed)
                            : Offset.START;
                });
    }

    private static Offset noted(ManagedCursor cursor) {
        Map<String, String> properties = cursor.getCursorProperties();
        Matcher note = NOTE.matcher(properties == null ? "" : properties.getOrDefault(PROPERTY, ""));
        return note.matches()
                ? Offset.before(Long.parseLong(note.group(1)), Long.parseLong(note.group(2)))
                : Offset.START;
    }
}
