package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.ReportCodec;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.impl.ConsumerImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;
import org.apache.pulsar.common.api.proto.CommandAck;

/** Speaks to segment 0's dispatcher through a plain Pulsar consumer, to say what our client never would. */
final class RawMember implements AutoCloseable {
    private final PulsarClient client;
    private final Consumer<byte[]> consumer;

    RawMember(Group group) throws Exception {
        client = PulsarClient.builder().serviceUrl(group.pulsar.serviceUrl()).build();
        ConsumerConfigurationData<byte[]> conf = new ConsumerConfigurationData<>();
        conf.getTopicNames().add(group.pulsar.segmentName(group.topic, 0));
        conf.setSubscriptionName(Group.SUBSCRIPTION);
        conf.setSubscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
        conf.setAcknowledgementsGroupTimeMicros(0);
        conf.setStartPaused(true);
        conf.getProperties().putAll(new Identity(42, 1, Identity.Role.DATA, false).toProperties());
        consumer = ((PulsarClientImpl) client)
                .subscribeSegmentAsync(conf, Schema.BYTES)
                .get();
    }

    static SegmentReport claimingAll(List<Progress> progress) {
        return new SegmentReport(
                1,
                0,
                true,
                0,
                new Epoch(0, 1, 1),
                Ranges.ALL,
                progress,
                Requests.NONE,
                Long.MAX_VALUE,
                false,
                OptionalLong.empty(),
                null);
    }

    void send(Report report) throws Exception {
        send(ReportCodec.encode(report));
    }

    void send(String text) throws Exception {
        Method acknowledge = ConsumerImpl.class.getDeclaredMethod(
                "doAcknowledge",
                org.apache.pulsar.client.api.MessageId.class,
                CommandAck.AckType.class,
                Map.class,
                org.apache.pulsar.client.impl.transaction.TransactionImpl.class);
        acknowledge.setAccessible(true);
        acknowledge.invoke(
                consumer, new MessageIdImpl(-1, -1, -1), CommandAck.AckType.Individual, Map.of(text, 0L), null);
    }

    /** Grants the thousand permits of a default consumer, which it then tops up as messages are received. */
    Consumer<byte[]> resumed() {
        consumer.resume();
        return consumer;
    }

    Notice nextNotice() throws Exception {
        Message<byte[]> message = consumer.receive(60, TimeUnit.SECONDS);
        assertThat(isNotice(message)).as("a notice, not a stored entry").isTrue();
        return NoticeCodec.decode(message.getData());
    }

    static boolean isNotice(Message<byte[]> message) {
        return ((MessageIdAdv) message.getMessageId()).getLedgerId() == NoticeCodec.LEDGER;
    }

    @Override
    public void close() throws IOException {
        client.close();
    }
}
