package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.entry.TopicNames;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.pulsar.client.api.KeySharedPolicy;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessagePayload;
import org.apache.pulsar.client.api.MessagePayloadContext;
import org.apache.pulsar.client.api.MessagePayloadProcessor;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.Range;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.SubscriptionMode;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.client.impl.ConsumerImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;
import org.apache.pulsar.client.impl.transaction.TransactionImpl;
import org.apache.pulsar.common.api.proto.BrokerEntryMetadata;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.scalable.ScalableTopicConstants;
import org.jspecify.annotations.Nullable;

/**
 * Pulsar's consumer, kept for what it does below messages: lookup, subscribe, reconnect, checksums and decompression.
 * Whole entries leave it on the network thread, and it neither grants a permit nor acknowledges by itself.
 */
public final class LinkConsumer<T> extends ConsumerImpl<T> {
    /** Called on a thread of Pulsar's, at times with the consumer's monitor held. */
    public interface Listener {
        default void onAttached() {}

        default void onDetached() {}

        /** Returns the {@link Birth} to subscribe with, or null if the broker may create the subscription. */
        default @Nullable String expectedBirth() {
            return null;
        }

        /** The consumer has closed rather than subscribe again without the {@link #expectedBirth}. Open another. */
        default void onOutdated() {}

        /** Returns whether to take the notice that came with a {@link Birth}. */
        default boolean recognizes(@Nullable String birth) {
            return true;
        }

        default void onNotice(byte[] bytes, String brokerRelease) {}

        /** The metadata is the thread's own, and valid only during the call. */
        default void onEntry(Offset start, MessageMetadata metadata, byte[] payload, long run, int count) {}

        default void onRetrying(Throwable error) {}

        /** After a first success. Before it, the subscribe future fails instead. */
        default void onGivenUp(Throwable error) {}

        /** Handling an entry or a notice has thrown, so it may be half done. */
        default void onFault(Throwable fault) {}
    }

    /** A report acknowledges this id, which no message has: a stock broker acknowledges nothing for it. */
    private static final MessageId REPORT_ID = new MessageIdImpl(-1, -1, -1);

    /** The base constructor starts to connect before a subclass has its fields, so the listener rides in here. */
    @SuppressWarnings("serial")
    private static final class Configuration<T> extends ConsumerConfigurationData<T> {
        final transient Listener listener;
        final @Nullable String birth;

        Configuration(String log, String subscription, Listener listener) {
            this.listener = listener;
            birth = listener.expectedBirth();
            if (birth != null) {
                getProperties().put(Birth.PROPERTY, birth);
            }
            getTopicNames().add(log);
            setSubscriptionName(subscription);
            setPayloadProcessor(new WholeEntries());
            // These two make the base class send reports and permits as they come.
            setAcknowledgementsGroupTimeMicros(0);
            setReceiverQueueSize(1);
        }

        Configuration(String log, ConsumerOptions<?> options, Identity identity, Listener listener) {
            this(log, options.subscription(), listener);
            setConsumerName(options.consumerName());
            getProperties().putAll(identity.toProperties());
            // The coordinator has applied the application's choice. A cursor that is still missing must miss nothing.
            setSubscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
        }

        /** A stock broker refuses a consumer that is both shared and compacted, at once and before it makes a cursor. */
        Configuration<T> refusedByStock() {
            setSubscriptionMode(SubscriptionMode.NonDurable);
            setSubscriptionType(SubscriptionType.Shared);
            setReadCompacted(true);
            return this;
        }
    }

    /** With any processor set, the base class does not split a batch. This one sends it whole to {@link #newMessage}. */
    private static final class WholeEntries implements MessagePayloadProcessor {
        @Override
        public <V> void process(
                MessagePayload payload, MessagePayloadContext context, Schema<V> schema, Consumer<Message<V>> unused) {
            context.asSingleMessage(payload, schema);
        }
    }

    /** Both guarded by this. They have no initializer, which would run after the base constructor has connected. */
    private boolean closeWanted;

    private int subscribing;

    private LinkConsumer(PulsarClientImpl client, Configuration<T> conf, Schema<T> schema, boolean createsTopic) {
        super(
                client,
                conf.getSingleTopic(),
                conf,
                client.externalExecutorProvider(),
                -1,
                false,
                false,
                new CompletableFuture<>(),
                null,
                0,
                schema,
                null,
                createsTopic);
    }

    public static <T> LinkConsumer<T> open(
            PulsarClientImpl client,
            ConsumerOptions<T> options,
            Schema<T> schema,
            String segment,
            Identity identity,
            Ranges ranges,
            Decryption decryption,
            Listener listener) {
        Configuration<T> conf = new Configuration<>(segment, options, identity, listener);
        options.properties().forEach((key, value) -> conf.getProperties().putIfAbsent(key, value));
        // Without it, Pulsar refuses to migrate a classic topic under this consumer, which can follow.
        conf.getProperties().put(ScalableTopicConstants.V5_MANAGED_METADATA_KEY, "true");
        conf.setSubscriptionProperties(options.subscriptionProperties());
        // Our broker makes it durable. A stock one keeps nothing of it.
        conf.setSubscriptionMode(
                identity.role() == Identity.Role.CONTROL ? SubscriptionMode.NonDurable : SubscriptionMode.Durable);
        conf.setSubscriptionType(ranges.isAll() ? SubscriptionType.Exclusive : SubscriptionType.Key_Shared);
        if (!ranges.isAll()) {
            conf.setKeySharedPolicy(KeySharedPolicy.stickyHashRange()
                    .ranges(ranges.list().stream()
                            .map(range -> Range.of(range.start(), range.end()))
                            .toList()));
        }
        decryption.configure(conf);
        return start(client, conf, schema);
    }

    /** Opens a consumer to seek with. It never reports, and so owns nothing and is sent nothing. */
    public static LinkConsumer<byte[]> openForSeek(
            PulsarClientImpl client,
            ConsumerOptions<?> options,
            String segment,
            Identity identity,
            @Nullable String birth) {
        Listener listener = new Listener() {
            @Override
            public @Nullable String expectedBirth() {
                return birth;
            }
        };
        return start(client, new Configuration<>(segment, options, identity, listener), Schema.BYTES);
    }

    /** Opens a reader's link to a log. */
    public static <T> LinkConsumer<T> openForReads(
            PulsarClientImpl client, String subscription, Schema<T> schema, String log, Listener listener) {
        Configuration<T> conf = new Configuration<>(log, subscription, listener);
        conf.getProperties().put(LogRequest.LINK_PROPERTY, Release.CURRENT);
        return start(client, conf.refusedByStock(), schema);
    }

    /**
     * Asks the NAR through a consumer that a stock broker refuses too, and gives the refusal's text. With {@code create},
     * Pulsar makes a missing topic if its policy allows that. Pulsar's own ways to subscribe would look up partitions
     * first, and so might create some for a probe.
     */
    public static CompletableFuture<String> knock(
            PulsarClientImpl client,
            String topic,
            boolean create,
            String subscription,
            Map<String, String> properties,
            Map<String, String> subscriptionProperties) {
        Configuration<byte[]> conf = new Configuration<>(topic, subscription, new Listener() {});
        conf.getProperties().putAll(properties);
        conf.setSubscriptionProperties(subscriptionProperties);
        return new LinkConsumer<>(client, conf.refusedByStock(), Schema.BYTES, create)
                .subscribeFuture()
                .thenCompose(admitted -> admitted.closeAsync())
                .handle((closed, refusal) -> String.valueOf(refusal));
    }

    private static <T> LinkConsumer<T> start(PulsarClientImpl client, Configuration<T> conf, Schema<T> schema) {
        // Pulsar deletes idle partitions, and leaves it to their next client to have them made again.
        return new LinkConsumer<>(client, conf, schema, TopicNames.isPartition(TopicName.get(conf.getSingleTopic())));
    }

    public void report(String text) {
        send(text, 0);
    }

    public void send(String text, long number) {
        super.doAcknowledge(REPORT_ID, CommandAck.AckType.Individual, Map.of(text, number), null);
    }

    public void permit(int messages) {
        super.increaseAvailablePermits(getClientCnx(), messages);
    }

    /**
     * The base class drops the whole connection, with everyone else on it, if it is closed while its subscribe is
     * under way. So that waits for the answer, and the caller does not.
     */
    public CompletableFuture<Void> closeOnceSubscribed() {
        synchronized (this) {
            closeWanted = subscribing > 0 && !isConnected();
            return closeWanted ? CompletableFuture.completedFuture(null) : closeAsync();
        }
    }

    private Listener listener() {
        return ((Configuration<T>) conf).listener;
    }

    /** The base class subscribes with the properties that it was made with, and a birth is heard only later. */
    private boolean isOutdated() {
        return subscribeFuture().isDone()
                && !Objects.equals(((Configuration<T>) conf).birth, listener().expectedBirth());
    }

    @Override
    public synchronized CompletableFuture<Void> connectionOpened(ClientCnx cnx) {
        if (isOutdated()) {
            closeAsync();
            listener().onOutdated();
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> subscribed = super.connectionOpened(cnx);
        subscribing++;
        return subscribed.whenComplete((done, error) -> {
            synchronized (this) {
                if (--subscribing == 0 && closeWanted) {
                    closeAsync();
                }
            }
        });
    }

    @Override
    protected void consumerIsReconnectedToBroker(ClientCnx cnx, int queued) {
        super.consumerIsReconnectedToBroker(cnx, queued);
        listener().onAttached();
    }

    @Override
    protected boolean changeToConnecting() {
        listener().onDetached();
        return super.changeToConnecting();
    }

    @Override
    public boolean connectionFailed(PulsarClientException error) {
        boolean retrying = super.connectionFailed(error);
        if (retrying) {
            listener().onRetrying(error);
        }
        return retrying;
    }

    @Override
    protected void closeWhenReceivedUnrecoverableError(Throwable error, ClientCnx cnx) {
        boolean hadSubscribed = subscribeFuture().isDone();
        super.closeWhenReceivedUnrecoverableError(error, cnx);
        if (hadSubscribed) {
            listener().onGivenUp(error);
        }
    }

    @Override
    protected <V> @Nullable MessageImpl<V> newMessage(
            MessageIdImpl id,
            BrokerEntryMetadata brokerMetadata,
            MessageMetadata metadata,
            ByteBuf payload,
            Schema<V> schema,
            int count,
            long run) {
        try {
            byte[] bytes = ByteBufUtil.getBytes(payload);
            if (id.getLedgerId() == NoticeCodec.LEDGER) {
                if (listener().recognizes(Birth.in(metadata))) {
                    listener().onNotice(bytes, releaseIn(metadata));
                }
            } else {
                listener().onEntry(Offset.before(id.getLedgerId(), id.getEntryId()), metadata, bytes, run, count);
            }
        } catch (RuntimeException | Error fault) {
            // The base class would log it and go on to the next entry, whose acknowledgement would cover this one.
            listener().onFault(fault);
        }
        return null;
    }

    private static String releaseIn(MessageMetadata notice) {
        return Release.of(notice.getPropertiesList().stream()
                .filter(property -> property.getKey().equals(Release.PROPERTY))
                .map(property -> property.getValue())
                .findAny()
                .orElse(null));
    }

    @Override
    protected void increaseAvailablePermits(ClientCnx cnx, int delta) {}

    /** On a stock broker, acknowledging a real position would acknowledge it for every lane. */
    @Override
    protected CompletableFuture<Void> doAcknowledge(
            MessageId id, CommandAck.AckType type, Map<String, Long> properties, TransactionImpl transaction) {
        return CompletableFuture.completedFuture(null);
    }
}
