package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.Messages;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.Transaction;
import org.apache.pulsar.client.api.v5.async.AsyncStreamConsumer;
import org.jspecify.annotations.Nullable;

/** A member as the application sees it: Pulsar's {@link StreamConsumer}, and its asynchronous form. */
final class BucketConsumer<T> implements StreamConsumer<T> {
    private final ConsumerOptions<T> options;
    private final Member<T> member;
    private final Receiver<T> receiver;
    private final Async async = new Async();

    BucketConsumer(ConsumerOptions<T> options, Member<T> member) {
        this.options = options;
        this.member = member;
        this.receiver = member.receiver();
    }

    @Override
    public String topic() {
        return options.topic().toString();
    }

    @Override
    public String subscription() {
        return options.subscription();
    }

    @Override
    public String consumerName() {
        return options.consumerName();
    }

    @Override
    public Message<T> receive() throws PulsarClientException {
        return requireNonNull(receiver.receive(Receiver.FOREVER));
    }

    @Override
    public @Nullable Message<T> receive(Duration timeout) throws PulsarClientException {
        return receiver.receive(nanos(timeout));
    }

    @Override
    public Messages<T> receiveMulti(int maxNumMessages, Duration timeout) throws PulsarClientException {
        return new MessageList<>(receiver.receiveMany(count(maxNumMessages), nanos(timeout)));
    }

    @Override
    public void acknowledgeCumulative(MessageId id) {
        if (requireNonNull(id, "messageId") instanceof Receipt receipt && receipt.memberId() == member.id()) {
            receiver.acknowledge(receipt);
        } else {
            throw new IllegalArgumentException("Message id " + id + " was not received by this consumer. Pass what"
                    + " Message.id() returned, to the consumer that handed the message over");
        }
    }

    @Override
    public void acknowledgeCumulative(MessageId id, @Nullable Transaction transaction) {
        if (transaction != null) {
            throw Errors.notSupported("acknowledging in a transaction");
        }
        acknowledgeCumulative(id);
    }

    @Override
    public AsyncStreamConsumer<T> async() {
        return async;
    }

    @Override
    public void close() throws PulsarClientException {
        Errors.await(member.close());
    }

    /** Saturates, so a huge timeout means for ever. */
    private static long nanos(Duration timeout) {
        return TimeUnit.NANOSECONDS.convert(timeout);
    }

    private static int count(int maxNumMessages) {
        if (maxNumMessages <= 0) {
            throw new IllegalArgumentException("maxNumMessages must be at least 1, but is " + maxNumMessages);
        }
        return maxNumMessages;
    }

    private final class Async implements AsyncStreamConsumer<T> {
        @Override
        public CompletableFuture<Message<T>> receive() {
            return receiver.receiveLater(1, Receiver.FOREVER, messages -> messages.get(0));
        }

        @Override
        public CompletableFuture<@Nullable Message<T>> receive(Duration timeout) {
            return receiver.receiveLater(1, nanos(timeout), messages -> messages.isEmpty() ? null : messages.get(0));
        }

        @Override
        public CompletableFuture<List<Message<T>>> receiveMulti(int maxNumMessages, Duration timeout) {
            return receiver.receiveLater(count(maxNumMessages), nanos(timeout), messages -> messages);
        }

        @Override
        public void acknowledgeCumulative(MessageId id) {
            BucketConsumer.this.acknowledgeCumulative(id);
        }

        @Override
        public void acknowledgeCumulative(MessageId id, @Nullable Transaction transaction) {
            BucketConsumer.this.acknowledgeCumulative(id, transaction);
        }

        @Override
        public CompletableFuture<Void> close() {
            return member.close();
        }
    }

    private record MessageList<T>(List<Message<T>> messages) implements Messages<T> {
        @Override
        public int count() {
            return messages.size();
        }

        @Override
        public MessageId lastId() {
            if (messages.isEmpty()) {
                throw new IllegalStateException("There are no messages, so there is no last id");
            }
            return messages.get(messages.size() - 1).id();
        }

        @Override
        public Iterator<Message<T>> iterator() {
            return messages.iterator();
        }
    }
}
