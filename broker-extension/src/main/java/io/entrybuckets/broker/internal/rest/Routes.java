package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.Topics;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;

/** Every route: its method, its path, the access that it takes, and its handler. */
public final class Routes {
    public static final String BASE_PATH = "/admin/v2/entry-buckets";

    /** Served without authentication, since a browser sends no token when it navigates. */
    public static final String PAGE_PATH = BASE_PATH + "/page";

    private static final String NAMESPACE = "/namespaces/{tenant}/{namespace}";
    private static final String TOPIC = "/{domain}/{tenant}/{namespace}/{topic}";
    private static final String SEGMENT = "/segments/{segment}";

    private interface Handler<T> {
        CompletableFuture<Reply> handle(T subject, Request request);
    }

    private final PulsarService pulsar;
    private final boolean hasScalableTopics;
    private final Router router = new Router();

    private Routes(PulsarService pulsar) {
        this.pulsar = pulsar;
        hasScalableTopics = new Topics(pulsar).hasScalable();
    }

    public static Router of(PulsarService pulsar) {
        Routes routes = new Routes(pulsar);
        routes.addOptIn();
        routes.addViews();
        routes.addActions();
        routes.addReads();
        return routes.router;
    }

    /** The routes under {@link #PAGE_PATH}. They are given no broker, so they cannot show anyone's data. */
    public static Router ofPage() {
        Router router = new Router();
        router.add("GET", "/page", request -> PageHandler.file(PageHandler.INDEX));
        router.add("GET", "/page/{file}", request -> PageHandler.file(request.variable("file")));
        return router;
    }

    private void addOptIn() {
        OptInHandler optIn = new OptInHandler(pulsar);
        onNamespace("GET", Access.READ, (namespace, request) -> optIn.list(namespace));
        onNamespace("PUT", Access.WRITE, (namespace, request) -> optIn.set(namespace, request, true));
        onNamespace("DELETE", Access.WRITE, (namespace, request) -> optIn.set(namespace, request, false));
        onName("PUT", "", Access.WRITE, (topic, request) -> optIn.set(topic, request, true));
        onName("DELETE", "", Access.WRITE, (topic, request) -> optIn.set(topic, request, false));
    }

    private void addViews() {
        TopicStatusHandler status = new TopicStatusHandler(pulsar);
        onTopic(
                "GET",
                "",
                Access.READ,
                (topic, request) -> status.status(topic, request).thenApply(Reply::json));
        onTopic("GET", SEGMENT, Access.READ, new SegmentStatusHandler(pulsar)::status);
        onTopic("GET", "/locate", Access.READ, new LocateHandler(pulsar)::locate);
        onTopic("GET", "/doctor", Access.READ, new DoctorHandler(pulsar)::examine);
    }

    private void addActions() {
        BlockerHandler blocker = new BlockerHandler(pulsar);
        SeekHandler seek = new SeekHandler(pulsar);
        GroupHandler group = new GroupHandler(pulsar);
        onTopic("GET", "/peek", Access.PEEK, blocker::peek);
        onTopic("GET", SEGMENT + "/peek", Access.PEEK, blocker::peekSegment);
        onTopic("PUT", SEGMENT + "/skip", Access.SKIP, blocker::skip);
        onTopic("PUT", "/seek", Access.SEEK, seek::seek);
        onTopic("PUT", SEGMENT + "/seek", Access.SEEK, seek::seekSegment);
        onTopic("PUT", "/evict", Access.MOVE_MEMBERS, group::evict);
        onTopic("PUT", "/rebalance", Access.MOVE_MEMBERS, group::rebalance);
    }

    private void addReads() {
        ReadHandler reads = new ReadHandler(pulsar);
        onTopic("GET", "/get", Access.CONSUME, reads::get);
        onTopic("GET", "/tail", Access.CONSUME, reads::tail);
        onTopic(
                "GET",
                SEGMENT + OwnedLogs.SUFFIX,
                Access.CONSUME,
                (topic, request) -> OwnedLogs.serve(pulsar, topic, request));
    }

    private void onNamespace(String method, Access access, Handler<NamespaceName> handler) {
        router.add(method, NAMESPACE, request -> {
            NamespaceName namespace = TopicPath.namespaceIn(request);
            return access.require(pulsar, request, namespace)
                    .thenCompose(allowed -> handler.handle(namespace, request));
        });
    }

    private void onTopic(String method, String suffix, Access access, Handler<TopicLayout> handler) {
        onName(
                method,
                suffix,
                access,
                (name, request) -> Layouts.read(pulsar, name)
                        .thenCompose(topic -> topic.name().equals(name)
                                ? handler.handle(topic, request)
                                // A migrated topic answers to its classic name too, but has grants of its own.
                                : access.require(pulsar, request, topic.name())
                                        .thenCompose(allowed -> handler.handle(topic, request))));
    }

    /** No handler runs before the caller is authorized, so a refusal says nothing of whether the topic exists. */
    private void onName(String method, String suffix, Access access, Handler<TopicName> handler) {
        router.add(method, TOPIC + suffix, request -> {
            TopicName topic = TopicPath.topicIn(request, hasScalableTopics);
            return access.require(pulsar, request, topic).thenCompose(allowed -> handler.handle(topic, request));
        });
    }
}
