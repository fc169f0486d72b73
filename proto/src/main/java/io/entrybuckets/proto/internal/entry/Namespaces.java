package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.internal.wire.Identity;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/** What a client and a broker say to each other about a whole namespace. */
public final class Namespaces {
    /** The members of a consumer that reads a whole namespace have this property. */
    public static final String CONSUMER_PROPERTY = Identity.PREFIX + "in-namespace";

    /**
     * A consumer with this property asks that its subscription be given every later topic of the namespace, but for the
     * one that the value names, if any. Its subscription properties are the filters. It is always refused.
     */
    public static final String STORE_PROPERTY = Identity.PREFIX + "store-in-namespace";

    /** What that refusal says if all went well. */
    public static final String STORED = "entry-buckets has stored the subscription for this namespace";

    /** The two answers to a {@link #probe}. */
    public static final String ENABLED = "entry-buckets is enabled for this namespace";

    public static final String NOT_ENABLED = "entry-buckets is not enabled for this namespace";

    private Namespaces() {}

    /**
     * Returns where to ask whether a namespace is enabled. A client reaches the NAR only through a topic, so it
     * subscribes to this non-persistent one, and the text of the refusal is the answer.
     */
    public static TopicName probe(NamespaceName namespace) {
        return TopicName.get(TopicDomain.non_persistent.value(), namespace, "__entry-buckets-probe");
    }

    public static boolean isProbe(TopicName topic) {
        return topic.equals(probe(topic.getNamespaceObject()));
    }
}
