package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.common.util.FutureUtil;

/** Gives a subscription its cursor in every segment. "Latest" applies only to a subscription that is wholly new. */
public final class Cursors {
    /**
     * The cursor in one log.
     *
     * @param create takes whether to start at the latest message
     */
    public record Cursor(
            Supplier<CompletableFuture<Boolean>> exists, Function<Boolean, CompletableFuture<Void>> create) {}

    private Cursors() {}

    public static CompletableFuture<Void> createMissing(
            PulsarService pulsar,
            TopicLayout topic,
            String subscription,
            boolean startAtLatest,
            Function<String, Cursor> cursorIn) {
        Map<Cursor, CompletableFuture<Boolean>> found = new HashMap<>();
        topic.logs().values().stream()
                .map(cursorIn)
                .forEach(cursor -> found.put(
                        cursor,
                        Admin.orElse(cursor.exists().get(), PulsarAdminException.NotFoundException.class, false)));
        return FutureUtil.waitForAll(found.values())
                .thenCompose(known -> pulsar.getBrokerService().isAllowAutoSubscriptionCreationAsync(topic.name()))
                .thenCompose(mayCreate -> {
                    boolean isNew = found.values().stream().noneMatch(CompletableFuture::join);
                    if (isNew && !mayCreate) {
                        return Admission.refuse(new Refusal("subscription " + subscription + " does not exist, and this"
                                + " namespace creates none by itself. Create it first"
                                + (topic.isClassic() ? "" : ", as a stream subscription")));
                    }
                    return FutureUtil.waitForAll(found.entrySet().stream()
                            .filter(cursor -> !cursor.getValue().join())
                            .map(cursor -> create(cursor.getKey(), isNew && startAtLatest))
                            .toList());
                });
    }

    private static CompletableFuture<Void> create(Cursor cursor, boolean atLatest) {
        return Admin.ignoring(
                PulsarAdminException.ConflictException.class, cursor.create().apply(atLatest));
    }
}
