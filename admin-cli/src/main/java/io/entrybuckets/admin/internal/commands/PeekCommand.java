package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.terminal.Failure;

/** {@code entry-buckets peek TOPIC --key K}. */
final class PeekCommand extends Command {
    PeekCommand() {
        super(
                "peek",
                "Show the message that holds a key up. It may have another key.",
                "orders --key customer-42",
                Parameters.TOPIC,
                Parameters.KEY,
                Parameters.SUBSCRIPTION,
                Parameters.SEGMENT);
    }

    @Override
    void run(Call call) throws Failure {
        JsonNode json = call.broker().get(Peeked.route(call, call.subscription()));
        call.print(json, Peeked.from(json)::describe);
    }
}
