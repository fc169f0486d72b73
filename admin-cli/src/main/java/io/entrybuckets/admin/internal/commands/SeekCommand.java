package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.time.Instant;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets seek TOPIC --to WHEN --yes}. */
final class SeekCommand extends Command {
    private static final ParameterDescriptor TO = Parameters.option(
            "--to", "earliest, latest, how long ago (90s, 15m, 2h, 1d), or a time such as 2026-03-01T09:30:00Z.", true);

    record Moved(long backlogEntriesBefore, long backlogEntriesAfter) {}

    SeekCommand() {
        super(
                "seek",
                "Move a subscription back or forward in time, while its consumers run.",
                "orders --to 15m --yes",
                Parameters.TOPIC,
                TO,
                Parameters.SUBSCRIPTION,
                Parameters.YES);
    }

    @Override
    void run(Call call) throws Failure {
        SeekTarget target = SeekTarget.parse(call.value(TO).orElseThrow(), Instant.now());
        String subscription = call.subscription();
        TopicStatus status = call.status();
        // A seek that reached only some segments would leave the rest to be mended by hand.
        status.requireComplete();
        int members = status.groupOf(subscription).size();
        long waiting = status.waitingIn(subscription, lane -> true);
        String effect = "For subscription '%s' of %s, %s. It has %d members, and about %d messages wait."
                .formatted(subscription, status.topic(), target.effect(), members, waiting);
        call.confirm(Terminal.text(effect), "--yes");
        JsonNode json = call.broker()
                .put(call.route("/seek").with("subscription", subscription).with("to", target.parameter()));
        Moved moved = Broker.read(json, Moved.class, "that of a seek");
        call.print(
                json,
                () -> moved.backlogEntriesBefore() == moved.backlogEntriesAfter()
                        ? "The backlog is still " + moved.backlogEntriesAfter()
                                + " entries. Pulsar keeps acknowledged messages only under a retention policy."
                        : "The backlog went from " + moved.backlogEntriesBefore() + " to " + moved.backlogEntriesAfter()
                                + " entries.");
    }
}
