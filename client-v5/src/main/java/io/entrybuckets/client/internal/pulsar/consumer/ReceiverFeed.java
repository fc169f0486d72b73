package io.entrybuckets.client.internal.pulsar.consumer;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.processor.ProcessorFeed;
import io.entrybuckets.client.internal.pulsar.letters.DeadLetters;
import io.entrybuckets.client.internal.pulsar.message.EntryMessage;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/** A consumer as its processor sees it. */
final class ReceiverFeed<T> implements ProcessorFeed<T> {
    private final Subscriber<T> subscriber;
    private final Receiver<T> receiver;
    private final @Nullable DeadLetters deadLetters;

    ReceiverFeed(Subscriber<T> subscriber, @Nullable DeadLetters deadLetters) {
        this.subscriber = subscriber;
        this.deadLetters = deadLetters;
        receiver = subscriber.receiver;
    }

    @Override
    public ReentrantLock lock() {
        return receiver.lock;
    }

    @Override
    public Inbox<Message<T>> inbox() {
        return receiver.inbox;
    }

    @Override
    public long nowMillis() {
        return Receiver.nowMillis();
    }

    @Override
    public void onEvent(Runnable task) {
        receiver.afterEvent = task;
    }

    @Override
    public void onProgress() {
        receiver.checkIdle();
    }

    @Override
    public boolean mayHandOver() {
        Announcer announcer = receiver.announcer;
        return failure() == null
                && !receiver.isHeld()
                && (announcer == null || !(announcer.isCalling() || announcer.hasNews()));
    }

    @Override
    public boolean hasNews() {
        return receiver.announcer != null
                && failure() == null
                && !receiver.announcer.isCalling()
                && receiver.announcer.hasNews();
    }

    @Override
    public void tellNews() {
        requireNonNull(receiver.announcer).tellOne(Membership::nextChange);
    }

    @Override
    public @Nullable PulsarClientException failure() {
        return receiver.failure();
    }

    @Override
    public void fail(Throwable fault) {
        subscriber.end(new PulsarClientException(
                "The processor cannot go on: " + fault + ". What was not handled stays unacknowledged", fault));
    }

    @Override
    public void resign() {
        List.copyOf(receiver.memberships.keySet()).forEach(membership -> membership.resign(nowMillis()));
        Announcer announcer = receiver.announcer;
        // The keys of a consumer that has failed are lost, and the broker retains them until the listener has heard.
        for (boolean told = announcer != null && failure() != null; told; ) {
            told = requireNonNull(announcer).tellOne(membership -> membership.lastChange(false));
        }
    }

    @Override
    public boolean isConnected() {
        return receiver.memberships.keySet().stream().allMatch(membership -> membership.isConnected(nowMillis()));
    }

    @Override
    public boolean hasTooManyBehind() {
        return receiver.memberships.keySet().stream().anyMatch(Membership::hasTooManyBehind);
    }

    @Override
    public String name() {
        return subscriber.options.label() + " / " + subscriber.options.subscription();
    }

    @Override
    public void sendLetter(Message<T> message, int attempts, Throwable cause) throws PulsarClientException {
        requireNonNull(deadLetters).publish((EntryMessage<T>) message, attempts, cause);
    }

    @Override
    public List<KeyedConsumer.RangeStatus> status() {
        return receiver.status();
    }

    @Override
    public void close() {
        subscriber.close().join();
    }
}
