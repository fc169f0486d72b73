package io.entrybuckets.client.internal.pulsar.options;

import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/** Reads and checks the name that an application gives for a topic. */
public final class TopicOption {
    private TopicOption() {}

    /** Reads a topic's name, of which a short one means a scalable topic. */
    public static TopicName parse(String text) {
        TopicName name = TopicName.get(text);
        return text.contains("://")
                ? name
                : TopicName.get(TopicDomain.topic.value(), name.getNamespaceObject(), name.getLocalName());
    }

    public static TopicName consumable(TopicName name) {
        if (name.getDomain() != TopicDomain.topic && name.getDomain() != TopicDomain.persistent) {
            throw new IllegalArgumentException(
                    name
                            + " is neither a scalable topic (topic://) nor a classic persistent one (persistent://). Name one of those");
        } else if (name.getDomain() == TopicDomain.persistent && name.isPartitioned()) {
            throw new IllegalArgumentException(name + " is one partition, and a group shares out all of them. Name "
                    + name.getPartitionedTopicName());
        }
        return name;
    }
}
