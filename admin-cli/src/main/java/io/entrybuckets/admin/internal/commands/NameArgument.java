package io.entrybuckets.admin.internal.commands;

import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.quorum.internal.pulsar.ClusterTopics;
import java.util.regex.Pattern;
import org.apache.pulsar.common.naming.TopicName;

/** Reads the argument that names a topic or a namespace. A short name means a scalable topic, as in Pulsar's v5 client. */
final class NameArgument {
    /** A server resolves these in a path, so the request would reach some other route. */
    private static final Pattern DOT_SEGMENT = Pattern.compile("/\\.\\.?(/|$)");

    private static final Pattern NAMESPACE = Pattern.compile("[-=:.\\w]+/[-=:.\\w]+");

    private NameArgument() {}

    static TopicName parse(String name) throws Failure {
        TopicName topic;
        try {
            topic = TopicName.get(ClusterTopics.withScheme(name));
        } catch (IllegalArgumentException e) {
            throw invalid(name);
        }
        if (DOT_SEGMENT.matcher(topic.getRestPath()).find()) {
            throw invalid(name);
        }
        return topic;
    }

    static Route namespaceRoute(String name) throws Failure {
        if (!NAMESPACE.matcher(name).matches()
                || DOT_SEGMENT.matcher("/" + name).find()) {
            throw Failure.usage("'" + name + "' is not a namespace: give TENANT/NAMESPACE.");
        }
        return new Route("namespaces/" + name);
    }

    private static Failure invalid(String name) {
        return Failure.usage("'" + name + "' is not a topic name: give TOPIC, TENANT/NAMESPACE/TOPIC, or"
                + " that after topic:// or persistent://.");
    }
}
