package io.entrybuckets.client.internal.pulsar.reader;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.LayoutWatch;
import io.entrybuckets.client.internal.pulsar.message.Schemas;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.TopicNames;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.walk.TopicLogs;
import io.entrybuckets.proto.internal.walk.TopicRead;
import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * A reader's way to a topic: its layout, and a link to each log that has been asked. This object's lock guards its state,
 * and is never held while a future completes.
 */
public final class TopicLinks<T> implements TopicLogs {
    /** What the messages of one log have in common. */
    record LogSchema<T>(String log, Schema<T> schema) {}

    private final PulsarClientImpl client;
    private final TopicName topic;
    private final String tokenName;
    private final Schema<T> schema;
    private final String subscription;
    private final EventLoop loop;

    private final Map<Long, LogLink> links = new HashMap<>();
    private final Map<Long, LogSchema<T>> origins = new HashMap<>();
    private Map<Long, String> logs = Map.of();
    private @Nullable CompletableFuture<Layout> layout;
    private boolean closed;

    /** Only on the loop. */
    private @Nullable LayoutWatch watch;

    public TopicLinks(PulsarClientImpl client, TopicName topic, Schema<T> schema, String subscription) {
        this.client = client;
        this.topic = topic;
        this.schema = schema;
        this.subscription = subscription;
        tokenName = TopicNames.inTokens(topic);
        loop = client.eventLoopGroup().next();
    }

    static PulsarClientException closed() {
        return new PulsarClientException.AlreadyClosedException("The reader is closed");
    }

    public CompletableFuture<TopicRead.Outcome> read(TopicRead.Wish wish) {
        return TopicRead.start(this, tokenName, wish);
    }

    /** Only for a segment that has answered. One that was pruned a moment later goes by the topic's name. */
    synchronized LogSchema<T> originOf(long segment) {
        LogSchema<T> origin = origins.get(segment);
        return origin != null ? origin : new LogSchema<>(topic.toString(), schema);
    }

    @Override
    public synchronized CompletableFuture<Layout> layout(boolean refresh) {
        if (closed) {
            return CompletableFuture.failedFuture(closed());
        }
        if (layout == null || layout.isCompletedExceptionally() || (refresh && layout.isDone())) {
            layout = new CompletableFuture<>();
            loop.execute(this::watchAnew);
        }
        return layout;
    }

    @Override
    public CompletableFuture<LogAnswer> ask(long segment, LogRequest request) {
        LogLink link;
        boolean fresh;
        synchronized (this) {
            String log = logs.get(segment);
            if (closed || log == null) {
                return CompletableFuture.failedFuture(
                        closed
                                ? closed()
                                : new ReadRefusal(
                                        Kind.MOVED,
                                        "Segment " + segment + " of " + topic + " has been pruned: try again"));
            }
            link = links.get(segment);
            fresh = link == null || link.isOver() || !link.log().equals(log);
            if (link == null || fresh) {
                link = new LogLink(client, log);
                links.put(segment, link);
            }
        }
        if (fresh) {
            connect(segment, link);
        }
        return link.ask(request);
    }

    public void close() {
        List<LogLink> open;
        CompletableFuture<Layout> awaited;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            open = List.copyOf(links.values());
            awaited = layout;
        }
        open.forEach(link -> link.end(closed()));
        if (awaited != null) {
            awaited.completeExceptionally(closed());
        }
        if (!loop.isShuttingDown()) {
            loop.execute(this::endWatch);
        }
    }

    private void connect(long segment, LogLink link) {
        link.connect(subscription, Schemas.prepare(client, schema, link.log()).thenCompose(prepared -> {
            synchronized (this) {
                origins.put(segment, new LogSchema<>(link.log(), prepared));
            }
            return toCheck(prepared, link.log());
        }));
    }

    /** Pulsar checks a consumer's schema against the topic's, but gives it to an empty topic that has none. */
    private CompletableFuture<Schema<?>> toCheck(Schema<T> own, String log) {
        return client.getLookup()
                .getSchema(TopicName.get(log))
                .thenApply(stored -> stored.isPresent() ? own : Schema.BYTES);
    }

    /** A new watch takes any layout, even that of a topic that was deleted and made again. */
    private void watchAnew() {
        endWatch();
        synchronized (this) {
            if (closed) {
                return;
            }
        }
        watch = new LayoutWatch(client, topic, loop, new Listener());
        watch.refresh();
    }

    private void endWatch() {
        if (watch != null) {
            watch.close();
        }
    }

    private final class Listener implements LayoutWatch.Listener {
        @Override
        public void onLayout(Layout next, Map<Long, String> names) {
            CompletableFuture<Layout> awaited;
            List<LogLink> gone;
            synchronized (TopicLinks.this) {
                awaited = requireNonNull(layout);
                layout = CompletableFuture.completedFuture(next);
                logs = names;
                gone = links.values().stream()
                        .filter(link -> !names.containsValue(link.log()))
                        .toList();
                links.values().removeAll(gone);
                origins.keySet().retainAll(names.keySet());
            }
            gone.forEach(link -> link.end(new ReadRefusal(Kind.MOVED, link.log() + " has been pruned: try again")));
            awaited.complete(next);
        }

        @Override
        public void onTopicMissing() {
            fail(new ReadRefusal(
                    Kind.NO_TOPIC,
                    "Topic " + topic + " does not exist"
                            + (topic.getDomain() == TopicDomain.persistent
                                    ? ""
                                    : ". Write persistent:// for a classic topic")));
        }

        @Override
        public void onNoScalableTopics() {
            fail(
                    new ReadRefusal(
                            Kind.NO_TOPIC,
                            "The broker has no scalable topics, which need Pulsar 5.0. Name a classic topic in full, as persistent://TENANT/NAMESPACE/TOPIC"));
        }

        @Override
        public void onLookupFailed(Throwable cause) {
            PulsarClientException error = Errors.toV5(cause);
            if (Errors.isFinal(error)) {
                fail(error);
            }
        }

        private void fail(Exception error) {
            CompletableFuture<Layout> awaited;
            synchronized (TopicLinks.this) {
                awaited = requireNonNull(layout);
                layout = CompletableFuture.failedFuture(error);
            }
            endWatch();
            awaited.completeExceptionally(error);
        }
    }
}
