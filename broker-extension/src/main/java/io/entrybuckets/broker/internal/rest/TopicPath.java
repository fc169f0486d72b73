package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.core.Response.Status;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.Codec;

/** The four path segments that name a topic, as the caller sent them. */
record TopicPath(String domain, String tenant, String namespace, String encodedTopic) {

    /** Returns the scalable topic that the path names, or throws a {@link RouteException}. */
    TopicName toTopicName() {
        if (domain.equals("persistent")) {
            throw new RouteException(
                    Status.NOT_IMPLEMENTED, "Classic topics are not supported yet: use a scalable topic (topic://).");
        }
        if (!domain.equals("topic")) {
            throw new RouteException(
                    Status.BAD_REQUEST,
                    "'" + domain + "' is not a domain that entry-buckets serves: use a scalable topic (topic://).");
        }
        try {
            return TopicName.get(domain, NamespaceName.get(tenant, namespace), Codec.decode(encodedTopic));
        } catch (IllegalArgumentException e) {
            throw new RouteException(
                    Status.BAD_REQUEST,
                    "'" + String.join("/", tenant, namespace, encodedTopic) + "' is not a topic name: give"
                            + " TENANT/NAMESPACE/TOPIC, with only letters, digits and -=:._ in the first two.");
        }
    }
}
