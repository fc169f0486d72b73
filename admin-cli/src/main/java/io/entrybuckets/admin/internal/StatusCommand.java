package io.entrybuckets.admin.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;
import org.apache.pulsar.admin.cli.extensions.ParameterType;
import org.apache.pulsar.common.naming.TopicName;

/** {@code entry-buckets status [--json] TOPIC}. */
final class StatusCommand extends TopicCommand {
    private static final String JSON = "--json";

    StatusCommand() {
        super(
                "status",
                "Show a topic's segments, subscriptions, members and ranges.",
                "--json acme/shop/orders",
                ParameterDescriptor.builder()
                        .names(List.of(JSON))
                        .description("Print JSON for scripts, not tables.")
                        .type(ParameterType.BOOLEAN_FLAG)
                        .build());
    }

    @Override
    void run(TopicName topic, Map<String, Object> arguments, Broker broker) throws Failure {
        JsonNode json = broker.get(topic.getRestPath());
        TopicStatus status = TopicStatus.from(json);
        // The broker's own JSON, so that fields newer than this command reach scripts too.
        System.out.println(Boolean.TRUE.equals(arguments.get(JSON)) ? Terminal.json(json) : StatusTables.of(status));

        for (TopicStatus.Segment segment : status.segments()) {
            if (segment.error() != null) {
                throw new Failure(Failure.Kind.INCOMPLETE, "Segment " + segment.id() + ": " + segment.error());
            }
        }
    }
}
