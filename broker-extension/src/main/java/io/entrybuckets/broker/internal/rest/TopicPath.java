package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;

import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.Codec;

/** The parts of a path that name a topic or a namespace. Each method throws a {@link RouteException} for a bad name. */
final class TopicPath {
    private TopicPath() {}

    static TopicName topicIn(Request request, boolean brokerHasScalableTopics) {
        String domain = request.variable("domain");
        if (domain.equals("topic") && !brokerHasScalableTopics) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    "This version of Pulsar has no scalable topics: name a classic one in full, as persistent://TENANT/NAMESPACE/TOPIC.");
        } else if (!domain.equals("topic") && !domain.equals("persistent")) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    "'" + domain + "' is not a domain that entry-buckets serves: use topic:// or persistent://.");
        }
        NamespaceName namespace = namespaceIn(request);
        TopicName topic;
        try {
            topic = TopicName.get(domain, namespace, Codec.decode(request.variable("topic")));
        } catch (IllegalArgumentException e) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    "'" + request.variable("topic")
                            + "' is not a topic name: give one that is not blank, URL-encoded.");
        }
        if (topic.isPartitioned() && domain.equals("persistent")) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    topic + " is a partition: name the whole topic, " + topic.getPartitionedTopicName() + ".");
        }
        return topic;
    }

    static NamespaceName namespaceIn(Request request) {
        String tenant = request.variable("tenant");
        String namespace = request.variable("namespace");
        try {
            return NamespaceName.get(Codec.decode(tenant), Codec.decode(namespace));
        } catch (IllegalArgumentException e) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    "'" + tenant + "/" + namespace
                            + "' is not a namespace: give TENANT/NAMESPACE, with only letters, digits and -=:._ in each.");
        }
    }
}
