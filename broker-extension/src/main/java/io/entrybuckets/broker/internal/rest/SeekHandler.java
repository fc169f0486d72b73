package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;

import io.entrybuckets.broker.internal.pulsar.Actions;
import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.proto.internal.ParentsFirst;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.Topic;

/** Moves a whole subscription, running or not, one segment after its parents. */
record SeekHandler(PulsarService pulsar) {
    /** The JSON: the backlog just before and just after, so that a seek that found nothing to replay shows. */
    record Moved(long backlogEntriesBefore, long backlogEntriesAfter) {
        static final Moved NOTHING = new Moved(0, 0);

        Moved plus(Moved other) {
            return new Moved(
                    backlogEntriesBefore + other.backlogEntriesBefore, backlogEntriesAfter + other.backlogEntriesAfter);
        }
    }

    CompletableFuture<Reply> seek(TopicLayout topic, Request request) {
        long target = target(request);
        return Audit.change(
                        request,
                        describe(request, topic.name().toString()),
                        () -> ParentsFirst.run(
                                topic.layout(),
                                id -> new Owners(pulsar)
                                        .ask(
                                                Layouts.log(topic, id),
                                                request.toSegment(topic.name(), id, "/seek"),
                                                Moved.class,
                                                () -> seekHere(topic, id, request.subscription(), target))))
                .thenApply(segments -> Reply.json(segments.stream().reduce(Moved.NOTHING, Moved::plus)));
    }

    CompletableFuture<Reply> seekSegment(TopicLayout topic, Request request) {
        long id = Layouts.segment(topic, request.variable("segment")).id();
        long target = target(request);
        return new Owners(pulsar)
                .answerOrRedirect(
                        Layouts.log(topic, id),
                        request,
                        () -> Audit.change(
                                        request,
                                        describe(request, "segment " + id + " of " + topic.name()),
                                        () -> seekHere(topic, id, request.subscription(), target))
                                .thenApply(Reply::json));
    }

    private CompletableFuture<Moved> seekHere(TopicLayout topic, long id, String subscription, long target) {
        return Layouts.load(pulsar, topic, id).thenCompose(log -> {
            if (log.isEmpty()) {
                return CompletableFuture.completedFuture(Moved.NOTHING);
            }
            long before = backlog(log.get(), subscription);
            return Actions.seek(log.get(), subscription, target)
                    .thenApply(done -> new Moved(before, backlog(log.get(), subscription)));
        });
    }

    private static long backlog(Topic log, String name) {
        return Optional.ofNullable(log.getSubscription(name))
                .map(subscription -> subscription.getNumberOfEntriesInBacklog(true))
                .orElse(0L);
    }

    private static String describe(Request request, String where) {
        return "seek subscription '" + request.subscription() + "' in " + where + " to " + request.required("to");
    }

    private static long target(Request request) {
        String to = request.required("to");
        if (to.equals("earliest")) {
            return Actions.EARLIEST;
        } else if (to.equals("latest")) {
            return Actions.LATEST;
        } else if (to.matches("\\d{1,18}")) {
            return Long.parseLong(to);
        }
        throw new RouteException(
                HTTP_BAD_REQUEST,
                "'" + to
                        + "' is no place to seek to: give earliest, latest, or a publish time in milliseconds since 1970.");
    }
}
