package io.entrybuckets.broker.internal.pulsar.subscription;

import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.common.api.proto.CommandSubscribe.SubType;

/** Takes the place of a consumer that Pulsar has made. To Pulsar it is a Failover one, which keeps no state for each message. */
public abstract class TakenOverConsumer extends Consumer {
    TakenOverConsumer(Consumer stock) {
        super(
                stock.getSubscription(),
                SubType.Failover,
                stock.getSubscription().getTopicName(),
                stock.consumerId(),
                stock.getPriorityLevel(),
                stock.consumerName(),
                /* isDurable= */ true,
                stock.cnx(),
                stock.cnx().getAuthRole(),
                stock.getMetadata(),
                /* readCompacted= */ false,
                stock.getKeySharedMeta(),
                /* startMessageId= */ null,
                stock.getConsumerEpoch(),
                stock.getSchemaType());
    }
}
