package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.rest.http.Audit;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.proto.internal.ParentsFirst;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.broker.service.Subscription;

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

    /** Pulsar's own seek of one segment. Members are disconnected, and come back by themselves. */
    private interface Target {
        CompletableFuture<Void> move(Subscription subscription);
    }

    CompletableFuture<Reply> seek(TopicLayout topic, Request request) {
        Target target = target(request);
        LongFunction<CompletableFuture<Moved>> step = id -> {
            SegmentLog log = SegmentLog.of(topic, id);
            return owners.ask(log, request, "/seek", Moved.class, () -> seekHere(log, request.subscription(), target));
        };
        String what = describe(request, topic.name().toString());
        return Audit.change(request, what, () -> ParentsFirst.run(topic.layout(), step))
                .thenApply(segments -> Reply.json(segments.stream().reduce(Moved.NOTHING, Moved::plus)));
    }

    CompletableFuture<Reply> seekSegment(SegmentLog log, Request request) {
        Target target = target(request);
        return owners.answerOrRedirect(log, request, () -> {
            String what = describe(
                    request, "segment " + log.id() + " of " + log.topic().name());
            return Audit.change(request, what, () -> seekHere(log, request.subscription(), target))
                    .thenApply(Reply::json);
        });
    }

    private CompletableFuture<Moved> seekHere(SegmentLog log, String name, Target target) {
        return owners.here(log, Moved.NOTHING, loaded -> {
            Subscription subscription = BucketSubscription.of(loaded, name);
            long before = subscription.getNumberOfEntriesInBacklog(true);
            return target.move(subscription)
                    .thenApply(done -> new Moved(before, subscription.getNumberOfEntriesInBacklog(true)));
        });
    }

    private static String describe(Request request, String where) {
        return "seek subscription '" + request.subscription() + "' in " + where + " to " + request.required("to");
    }

    private static Target target(Request request) {
        String to = request.required("to");
        if (to.equals("earliest")) {
            return subscription -> subscription.resetCursor(PositionFactory.EARLIEST);
        } else if (to.equals("latest")) {
            return subscription -> subscription.resetCursor(PositionFactory.LATEST);
        } else if (to.matches("\\d{1,18}")) {
            return subscription -> subscription.resetCursor(Long.parseLong(to));
        }
        throw badRequest("'" + to
                + "' is no place to seek to: give earliest, latest, or a publish time in milliseconds since 1970.");
    }
}
