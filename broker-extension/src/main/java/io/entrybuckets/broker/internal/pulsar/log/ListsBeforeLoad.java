package io.entrybuckets.broker.internal.pulsar.log;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.TopicEventsListener;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * Reads the list of ledgers of each segment and partition as its last owner has left it. A load removes that owner's
 * ledger if it is empty, and with it the only sign of who that was. For any thread.
 */
public final class ListsBeforeLoad implements TopicEventsListener {
    private final PulsarService pulsar;

    /** One that is older than a session is dropped, since another broker may have owned the log meanwhile. */
    private final Cache<String, CompletableFuture<Optional<LedgerList>>> lists;

    public ListsBeforeLoad(PulsarService pulsar) {
        this.pulsar = pulsar;
        lists = CacheBuilder.newBuilder()
                .expireAfterWrite(Duration.ofMillis(pulsar.getConfig().getMetadataStoreSessionTimeoutMillis()))
                .build();
    }

    /** Pulsar calls this before it reads the list itself, and so two round trips ahead of its change. */
    @Override
    public void handleEvent(String log, TopicEvent event, EventStage stage, @Nullable Throwable failure) {
        if (event != TopicEvent.LOAD || stage != EventStage.BEFORE) {
            return;
        }
        TopicName name = TopicName.get(log);
        if (name.getDomain() == TopicDomain.persistent ? name.isPartitioned() : name.isPersistent()) {
            String stored = name.getPersistenceNamingEncoding();
            lists.put(
                    stored,
                    LedgerList.read(pulsar.getDefaultManagedLedgerFactory(), stored)
                            .handle((list, unread) -> Optional.ofNullable(list)));
        }
    }

    /** Once for each load. It never fails, and gives nothing if the list is not known. */
    public CompletableFuture<Optional<LedgerList>> take(Segment loaded) {
        var list = lists.asMap().remove(loaded.ledger().getName());
        return list != null
                        && loaded.ledger() instanceof ManagedLedgerImpl log
                        && log.getFactory().equals(pulsar.getDefaultManagedLedgerFactory())
                ? list
                : CompletableFuture.completedFuture(Optional.empty());
    }
}
