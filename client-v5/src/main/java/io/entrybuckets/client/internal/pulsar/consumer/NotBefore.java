package io.entrybuckets.client.internal.pulsar.consumer;

import io.entrybuckets.client.ReadException;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.reader.TopicLinks;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.Token;
import io.entrybuckets.proto.internal.walk.TopicRead;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.common.naming.TopicName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds a consumer's deliveries until its topic has every write up to a token, however long that takes. */
final class NotBefore<T> {
    private static final Logger LOG = LoggerFactory.getLogger(NotBefore.class);

    /** It says what it waits for this often. */
    private static final int WAIT_MILLIS = 30_000;

    private static final int PAUSE_MILLIS = 200;

    private final Subscriber<T> subscriber;
    private final TopicLinks<T> links;
    private final Token token;

    private NotBefore(Subscriber<T> subscriber, TopicName topic, Token token) {
        this.subscriber = subscriber;
        this.token = token;
        links = new TopicLinks<>(
                subscriber.client, topic, subscriber.options.schema(), subscriber.options.subscription());
    }

    /** Completes once the token is known to fit the topic. If it does not, this ends the consumer instead. */
    static <T> CompletableFuture<Void> start(Subscriber<T> subscriber, TopicName topic, Token token) {
        NotBefore<T> wait = new NotBefore<>(subscriber, topic, token);
        subscriber.receiver.setHeld(true);
        subscriber.closed().thenRun(wait.links::close);
        CompletableFuture<Void> fits = wait.until(Level.EVENTUAL);
        fits.thenCompose(checked -> wait.until(Level.AT_LEAST)).whenComplete((reached, failure) -> {
            wait.links.close();
            if (failure == null) {
                subscriber.receiver.setHeld(false);
            } else {
                subscriber.end(Errors.toV5(failure));
            }
        });
        return fits;
    }

    private CompletableFuture<Void> until(Level level) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        ask(level, done);
        return done;
    }

    private void ask(Level level, CompletableFuture<Void> done) {
        links.read(new TopicRead.Wish(new Query.Nothing(), null, level, token, WAIT_MILLIS))
                .whenComplete((outcome, failure) -> {
                    if (failure == null) {
                        done.complete(null);
                    } else if (Errors.toV5(failure) instanceof ReadException refusal && refusal.isRetryable()) {
                        LOG.warn(
                                "[{} / {}] Waiting for the token of notBefore: {}",
                                subscriber.options.label(),
                                subscriber.options.subscription(),
                                refusal.getMessage());
                        subscriber.loop.schedule(() -> ask(level, done), PAUSE_MILLIS, TimeUnit.MILLISECONDS);
                    } else {
                        done.completeExceptionally(failure);
                    }
                });
    }
}
