package io.entrybuckets.broker.internal.pulsar.reads;

import static io.entrybuckets.broker.internal.reads.LossNote.NO_LEDGER;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.MetadataChanges;
import io.entrybuckets.broker.internal.pulsar.catalog.PartitionBirths;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.LedgerList;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.reads.LossNote;
import io.entrybuckets.proto.internal.reads.Loss;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.bookkeeper.client.BKException;
import org.apache.bookkeeper.client.api.LedgerMetadata;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether a log may have dropped an entry. For any thread.
 *
 * <p>A segment or a partition keeps a {@link LossNote} from when its topic is first enabled. What came before the note,
 * or while a broker did not keep it, counts as a loss unless the list of ledgers shows that none was ever removed.
 * Retention proves nothing, since it may have been another.
 */
public final class Losses {
    private static final Logger LOG = LoggerFactory.getLogger(Losses.class);

    private final Segment segment;
    private final Topics topics;
    private final MetadataChanges changes;
    private final ManagedLedger log;
    private final TopicName name;
    private final CompletableFuture<Optional<LedgerList>> listBeforeLoad;
    private final @Nullable LossNote noteBeforeLoad;
    private final boolean hadEntries;

    /** The one that this load has added, if the log had no entries. A load of a sealed log adds none. */
    private final long ownLedger;

    private final long firstLedger;

    private final AtomicBoolean noting = new AtomicBoolean();
    private final Runnable onTopicChanged = this::noteIfEnabled;
    private volatile long firstWritten = NO_LEDGER;

    /** Guarded by this, as are the next two. */
    private @Nullable CompletableFuture<LossNote> atLoad;

    /** Gives when the first ledger of this load was made. */
    private @Nullable CompletableFuture<Long> firstMadeMillis;

    /** Null before {@link #start}. */
    private @Nullable Boolean watching;

    public Losses(Segment segment, Plugin plugin) {
        this.segment = segment;
        topics = plugin.topics();
        changes = plugin.changes();
        log = segment.ledger();
        name = TopicName.get(segment.name());
        listBeforeLoad = plugin.listsBeforeLoad().take(segment);
        noteBeforeLoad = LossNote.in(log.getProperties()).orElse(null);
        // Pulsar may have trimmed the log already, and then only its last position shows the entries.
        Position last = log.getLastConfirmedEntry();
        hadEntries = log.getNumberOfEntries() > 0 || last == null || last.getEntryId() >= 0;
        ownLedger = last == null || log.isTerminated() ? NO_LEDGER : last.getLedgerId();
        firstLedger = firstKept();
        if (noteBeforeLoad != null) {
            startNoting();
        }
    }

    /** Once the log is loaded. */
    public void start() {
        synchronized (this) {
            if (watching != null || noting.get() || !takesNote()) {
                return;
            }
            watching = true;
            changes.add(paths(), onTopicChanged);
        }
        noteIfEnabled();
    }

    public synchronized void stopWatching() {
        if (Boolean.TRUE.equals(watching)) {
            changes.remove(paths(), onTopicChanged);
        }
        watching = false;
    }

    /** On the thread that confirms writes, for each of them. */
    public void onWritten(Position entry) {
        if (firstWritten == NO_LEDGER) {
            firstWritten = entry.getLedgerId();
            if (noting.get()) {
                note();
            }
        }
    }

    /** For an enabled topic. It may have to ask the metadata store. */
    public CompletableFuture<Loss> loss() {
        startNoting();
        return segment.topic()
                .getShadowSourceTopic()
                .map(this::notedBy)
                .orElseGet(this::current)
                .thenApply(note -> note.loss(firstKept()));
    }

    /** Gives a time on the metadata store's clock before which nothing was written to a ledger, or 0. It never fails. */
    public synchronized CompletableFuture<Long> writtenAfterMillis(long ledger) {
        if (ledger < firstLedger) {
            return completedFuture(0L);
        }
        if (firstMadeMillis == null || firstMadeMillis.isCompletedExceptionally()) {
            firstMadeMillis = segment.pulsar()
                    .getBookKeeperClient()
                    .getLedgerMetadata(firstLedger)
                    .thenApply(LedgerMetadata::getCtime)
                    .exceptionallyCompose(failure -> BKException.getExceptionCode(failure)
                                    == BKException.Code.NoSuchLedgerExistsOnMetadataServerException
                            ? completedFuture(0L)
                            : CompletableFuture.failedFuture(failure));
        }
        return firstMadeMillis.exceptionally(failure -> 0L);
    }

    /** A topic without partitions has no log that a read could take in this one's place. */
    private boolean takesNote() {
        return (!Topics.isClassic(name) || name.isPartitioned())
                && log.getConfig().getShadowSource() == null;
    }

    private List<String> paths() {
        return topics.layoutOf(segment.wholeTopic()).paths();
    }

    private void noteIfEnabled() {
        completedFuture(segment.wholeTopic())
                .thenCompose(whole -> topics.read(whole, false))
                .thenCompose(found -> {
                    boolean enabled = found.filter(TopicLayout::enabled).isPresent();
                    return enabled || !Topics.isClassic(name) ? completedFuture(enabled) : births().areKept();
                })
                .whenComplete((wanted, failure) -> {
                    if (failure != null) {
                        warn(failure);
                    } else if (wanted) {
                        startNoting();
                    }
                });
    }

    private void startNoting() {
        if (takesNote() && !noting.get() && noting.compareAndSet(false, true)) {
            note();
        }
    }

    private long firstKept() {
        NavigableMap<Long, ?> ledgers = log.getLedgersInfo();
        Long first = ledgers.ceilingKey(0L);
        return first == null ? NO_LEDGER : first;
    }

    /** A mirror copies the list that its source has left, so its own past says nothing. */
    private CompletableFuture<LossNote> notedBy(TopicName source) {
        return LedgerList.read(log, source.getPersistenceNamingEncoding())
                .thenApply(list -> LossNote.in(list.properties())
                        .filter(note -> note.holdsFor(list.firstLedger()))
                        .orElseGet(this::unknownPast));
    }

    private synchronized CompletableFuture<LossNote> current() {
        if (noteBeforeLoad != null && noteBeforeLoad.written()) {
            return completedFuture(noteBeforeLoad);
        } else if (atLoad == null || atLoad.isCompletedExceptionally()) {
            atLoad = listBeforeLoad.thenCompose(list -> list.filter(this::accountsForEveryEntry)
                    .map(this::noteFrom)
                    .orElseGet(() -> completedFuture(unknownPast())));
        }
        return atLoad.thenApply(note -> note.withEntryIn(firstWritten));
    }

    private boolean accountsForEveryEntry(LedgerList before) {
        return noteBeforeLoad == null ? before.whole() : noteBeforeLoad.holdsFor(before.firstLedger());
    }

    private CompletableFuture<LossNote> noteFrom(LedgerList before) {
        long first = hadEntries || before.firstLedger() != before.lastLedger() ? before.firstLedger() : NO_LEDGER;
        if (noteBeforeLoad != null && before.terminated()) {
            return completedFuture(noteBeforeLoad.withEntryIn(first));
        }
        return earlierLoss(before).thenApply(earlier -> new LossNote(earlier, false, ownLedger).withEntryIn(first));
    }

    private CompletableFuture<Loss> earlierLoss(LedgerList before) {
        if (noteBeforeLoad != null) {
            return completedFuture(noteBeforeLoad.earlier());
        }
        return Topics.isClassic(name) && name.isPartitioned()
                ? births().lossBefore(
                                name.getPartitionIndex(),
                                firstKept(),
                                log.getMetadataCreationTimestamp(),
                                !before.exists())
                : completedFuture(Loss.NONE);
    }

    private LossNote unknownPast() {
        long firstKept = firstKept();
        return new LossNote(Loss.before(firstKept), hadEntries, hadEntries ? firstKept : ownLedger);
    }

    private PartitionBirths births() {
        return new PartitionBirths(segment.pulsar(), changes, segment.wholeTopic());
    }

    private void note() {
        current().whenComplete((note, failure) -> {
            if (failure == null) {
                stopWatching();
                store(note);
            } else {
                // There is no note yet, and the next read or change of the topic tries again.
                noting.set(false);
                warn(failure);
            }
        });
    }

    /** A write that fails still changes the properties in memory, which Pulsar stores with any change of the list. */
    private synchronized void store(LossNote note) {
        String text = note.withEntryIn(firstWritten).text();
        if (!text.equals(log.getProperties().get(LossNote.PROPERTY))
                && ((ManagedLedgerImpl) log).getState() != ManagedLedgerImpl.State.Closed) {
            log.asyncSetProperty(LossNote.PROPERTY, text, new Stored(), null);
        }
    }

    private void warn(Throwable failure) {
        LOG.warn("[{}] Cannot note where the log begins: {}", log.getName(), failure.toString());
    }

    private final class Stored implements AsyncCallbacks.UpdatePropertiesCallback {
        /** Pulsar puts off a write that meets another, so an older note may have come last. */
        @Override
        public void updatePropertiesComplete(Map<String, String> properties, Object context) {
            note();
        }

        @Override
        public void updatePropertiesFailed(ManagedLedgerException failure, Object context) {
            warn(failure);
        }
    }
}
