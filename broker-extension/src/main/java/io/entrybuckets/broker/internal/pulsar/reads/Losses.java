package io.entrybuckets.broker.internal.pulsar.reads;

import io.entrybuckets.broker.internal.pulsar.catalog.MetadataChanges;
import io.entrybuckets.broker.internal.pulsar.catalog.PartitionBirths;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.LedgerList;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.metadata.api.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether a log may have dropped an entry. For any thread.
 *
 * <p>Pulsar keeps no trace of the ledgers that it removes, and removes empty ones too. So a segment or a partition notes
 * the ledger of its first entry, from when its topic is first enabled. What came before the note counts as a loss unless
 * the list of ledgers shows that none was ever removed. Retention proves nothing, since it may have been another.
 */
public final class Losses {
    private static final Logger LOG = LoggerFactory.getLogger(Losses.class);

    /** A property of the managed ledger: a {@link Note}. */
    private static final String NOTE = Identity.PREFIX + "first-ledger.v1";

    private static final long UNWRITTEN = Long.MAX_VALUE;

    /**
     * What is known of a log's past.
     *
     * @param unknownBefore anything may have been dropped before this ledger
     * @param first the first ledger from there on that had an entry, or {@link #UNWRITTEN}
     */
    private record Note(long unknownBefore, long first) {
        static Optional<Note> in(Map<String, String> properties) {
            long[] ids = Stream.of(properties.getOrDefault(NOTE, "").split(",", -1))
                    .mapToLong(id -> NumberUtils.toLong(id, -1))
                    .toArray();
            return ids.length == 2 && ids[0] >= 0 && ids[1] >= 0
                    ? Optional.of(new Note(ids[0], ids[1]))
                    : Optional.empty();
        }

        Note withEntryIn(long ledger) {
            return new Note(unknownBefore, Math.min(first, ledger));
        }

        long droppedBefore(long firstKept) {
            return first < firstKept ? Math.max(firstKept, unknownBefore) : unknownBefore;
        }

        String text() {
            return unknownBefore + "," + first;
        }
    }

    /** A list that last changed this soon after it was made is still that of the first load. */
    private static final int FIRST_LOAD_MILLIS = 5_000;

    private final Segment segment;
    private final Topics topics;
    private final MetadataChanges changes;
    private final ManagedLedger log;
    private final TopicName name;
    private final long firstAtLoad;
    private final AtomicBoolean noting = new AtomicBoolean();
    private final Runnable onTopicChanged = this::noteIfEnabled;
    private volatile long firstWritten = UNWRITTEN;

    /** As of this load. Guarded by this, as is {@link #watching}. */
    private @Nullable CompletableFuture<Note> earlier;

    /** Null before {@link #start}. */
    private @Nullable Boolean watching;

    public Losses(Segment segment, Topics topics, MetadataChanges changes) {
        this.segment = segment;
        this.topics = topics;
        this.changes = changes;
        log = segment.ledger();
        name = TopicName.get(segment.name());
        firstAtLoad = log.getNumberOfEntries() == 0 ? UNWRITTEN : firstKept();
        Note noted = Note.in(log.getProperties()).orElse(null);
        if (noted != null && takesNote()) {
            // Entries that the note does not know of were written just before a crash, or by a broker without the NAR.
            earlier = CompletableFuture.completedFuture(
                    noted.first() == UNWRITTEN && firstAtLoad != UNWRITTEN ? unknownPast() : noted);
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
        if (firstWritten == UNWRITTEN) {
            firstWritten = entry.getLedgerId();
            if (noting.get()) {
                note();
            }
        }
    }

    /** Gives {@link LogAnswer#droppedBefore}, for an enabled topic. It may have to ask the metadata store. */
    public CompletableFuture<Long> droppedBefore() {
        startNoting();
        return segment.topic()
                .getShadowSourceTopic()
                .map(this::notedBy)
                .orElseGet(this::current)
                .thenApply(note -> note.droppedBefore(firstKept()));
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
        CompletableFuture.completedFuture(segment.wholeTopic())
                .thenCompose(whole -> topics.read(whole, false))
                .thenCompose(found -> {
                    boolean enabled = found.filter(TopicLayout::enabled).isPresent();
                    return enabled || !Topics.isClassic(name)
                            ? CompletableFuture.completedFuture(enabled)
                            : births().areKept();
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
        return first == null ? UNWRITTEN : first;
    }

    /** A mirror copies the list that its source has left, so its own past says nothing. */
    private CompletableFuture<Note> notedBy(TopicName source) {
        return ((ManagedLedgerImpl) log)
                .getFactory()
                .getManagedLedgerPropertiesAsync(source.getPersistenceNamingEncoding())
                .thenApply(properties -> Note.in(properties).orElseGet(this::unknownPast));
    }

    private synchronized CompletableFuture<Note> current() {
        if (earlier == null || earlier.isCompletedExceptionally()) {
            earlier = CompletableFuture.completedFuture(log)
                    .thenCompose(LedgerList::read)
                    .thenCompose(list -> isFirstLog(list)
                            .thenApply(
                                    first -> first && hasEveryLedger(list) ? new Note(0, firstAtLoad) : unknownPast()));
        }
        return earlier.thenApply(note -> note.withEntryIn(firstWritten));
    }

    private Note unknownPast() {
        return new Note(firstKept(), firstAtLoad);
    }

    private CompletableFuture<Boolean> isFirstLog(LedgerList list) {
        return Topics.isClassic(name) && name.isPartitioned()
                ? births().isFirstLog(name.getPartitionIndex(), list.stat().getCreationTimestamp())
                : CompletableFuture.completedFuture(true);
    }

    private PulsarService pulsar() {
        return segment.topic().getBrokerService().pulsar();
    }

    private PartitionBirths births() {
        return new PartitionBirths(pulsar(), segment.wholeTopic());
    }

    /** Each change of the list raises its version, and adds one ledger at most. */
    private boolean hasEveryLedger(LedgerList list) {
        Stat node = list.stat();
        return node.getVersion() <= list.ledgers() + (list.terminated() ? 1 : 0)
                // Oxia's versions do not count one node's changes.
                || (pulsar().getConfiguration().getMetadataStoreUrl().startsWith("oxia:")
                        && firstAtLoad == UNWRITTEN
                        && list.ledgers() == 1
                        && node.getModificationTimestamp() - node.getCreationTimestamp() < FIRST_LOAD_MILLIS);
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
    private synchronized void store(Note note) {
        String text = note.withEntryIn(firstWritten).text();
        if (!text.equals(log.getProperties().get(NOTE))
                && ((ManagedLedgerImpl) log).getState() != ManagedLedgerImpl.State.Closed) {
            log.asyncSetProperty(NOTE, text, new Stored(), null);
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
