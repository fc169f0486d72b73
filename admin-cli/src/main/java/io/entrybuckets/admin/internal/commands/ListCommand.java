package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.util.ArrayList;
import java.util.List;

/** {@code entry-buckets list TENANT/NAMESPACE}. */
final class ListCommand extends Command {
    ListCommand() {
        super(
                "list",
                "List a namespace's enabled topics.",
                "public/default",
                Parameters.argument("namespace", "TENANT/NAMESPACE."));
    }

    @Override
    void run(Call call) throws Failure {
        JsonNode json = call.broker().get(NameArgument.namespaceRoute(call.argument()));
        call.print(json, () -> {
            List<String> lines = new ArrayList<>();
            json.path("topics").forEach(topic -> lines.add(Terminal.text(topic.asText())));
            if (lines.isEmpty()) {
                lines.add("No topic is enabled.");
            }
            if (json.path("enabled").asBoolean()) {
                lines.add("New topics of this namespace are enabled from the start.");
            }
            return String.join("\n", lines);
        });
    }
}
