package io.entrybuckets.broker.internal.rest.http;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;

import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.Codec;

/** The parts of a path that name a topic or a namespace. Each method throws a {@link RouteException} for a bad name. */
public final class TopicPath {
    private TopicPath() {}

    public static TopicName topicIn(Request request, boolean brokerHasScalableTopics) {
        String domain = request.variable("domain");
        if (domain.equals("topic") && !brokerHasScalableTopics) {
            throw badRequest(
                    "This version of Pulsar has no scalable topics: name a classic one in full, as persistent://TENANT/NAMESPACE/TOPIC.");
        } else if (!domain.equals("topic") && !domain.equals("persistent")) {
            throw badRequest(
                    "'" + domain + "' is not a domain that entry-buckets serves: use topic:// or persistent://.");
        }
        NamespaceName namespace = namespaceIn(request);
        TopicName topic;
        try {
            topic = TopicName.get(domain, namespace, Codec.decode(request.variable("topic")));
        } catch (IllegalArgumentException e) {
            throw badRequest("'" + request.variable("topic")
                    + "' is not a topic name: give one that is not blank, URL-encoded.");
        }
        if (topic.isPartitioned() && domain.equals("persistent")) {
            throw badRequest(topic + " is a partition: name the whole topic, " + topic.getPartitionedTopicName() + ".");
        }
        return topic;
    }

    public static NamespaceName namespaceIn(Request request) {
        String tenant = request.variable("tenant");
        String namespace = request.variable("namespace");
        try {
            return NamespaceName.get(Codec.decode(tenant), Codec.decode(namespace));
        } catch (IllegalArgumentException e) {
            throw badRequest("'" + tenant + "/" + namespace
                    + "' is not a namespace: give TENANT/NAMESPACE, with only letters, digits and -=:._ in each.");
        }
    }
}
