package io.entrybuckets.admin.internal;

import java.util.Map;
import org.apache.pulsar.common.naming.TopicName;

/** {@code entry-buckets disable TOPIC}. */
final class DisableCommand extends TopicCommand {
    DisableCommand() {
        super("disable", "Leave a topic to stock consumers again.", "orders");
    }

    @Override
    void run(TopicName topic, Map<String, Object> arguments, Broker broker) throws Failure {
        broker.change("DELETE", topic.getRestPath());
        System.out.println(Terminal.text("Disabled entry-buckets on " + topic + "."));
    }
}
