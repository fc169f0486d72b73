package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.ops.Actions;
import io.entrybuckets.broker.internal.rest.http.Audit;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.proto.internal.ParentsFirst;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.apache.pulsar.broker.service.Topic;

/** Moves a whole subscription, running or not, one segment after its parents. */
record SeekHandler(OwnerCalls owners) {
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
        LongFunction<CompletableFuture<Moved>> step = id -> {
            SegmentLog log = SegmentLog.of(topic, id);
            return owners.ask(log, request, "/seek", Moved.class, () -> seekHere(log, request.subscription(), target));
        };
        String what = describe(request, topic.name().toString());
        return Audit.change(request, what, () -> ParentsFirst.run(topic.layout(), step))
                .thenApply(segments -> Reply.json(segments.stream().reduce(Moved.NOTHING, Moved::plus)));
    }

    CompletableFuture<Reply> seekSegment(SegmentLog log, Request request) {
        long target = target(request);
        return owners.answerOrRedirect(log, request, () -> {
            String what = describe(
                    request, "segment " + log.id() + " of " + log.topic().name());
            return Audit.change(request, what, () -> seekHere(log, request.subscription(), target))
                    .thenApply(Reply::json);
        });
    }

    private CompletableFuture<Moved> seekHere(SegmentLog log, String subscription, long target) {
        return owners.here(log, Moved.NOTHING, loaded -> {
            long before = backlog(loaded, subscription);
            return Actions.seek(loaded, subscription, target)
                    .thenApply(done -> new Moved(before, backlog(loaded, subscription)));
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
        throw badRequest("'" + to
                + "' is no place to seek to: give earliest, latest, or a publish time in milliseconds since 1970.");
    }
}
