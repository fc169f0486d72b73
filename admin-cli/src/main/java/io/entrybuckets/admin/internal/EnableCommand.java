package io.entrybuckets.admin.internal;

import java.util.Map;
import org.apache.pulsar.common.naming.TopicName;

/** {@code entry-buckets enable TOPIC}. */
final class EnableCommand extends TopicCommand {
    EnableCommand() {
        super("enable", "Let entry-buckets consumers subscribe to a topic.", "orders");
    }

    @Override
    void run(TopicName topic, Map<String, Object> arguments, Broker broker) throws Failure {
        broker.change("PUT", topic.getRestPath());
        System.out.println(Terminal.text("Enabled entry-buckets on " + topic + "."));
    }
}
