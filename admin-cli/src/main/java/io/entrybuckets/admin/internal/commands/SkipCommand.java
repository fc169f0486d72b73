package io.entrybuckets.admin.internal.commands;

import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Terminal;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets skip TOPIC --key K --yes}. */
final class SkipCommand extends Command {
    private static final ParameterDescriptor POSITION = Parameters.option(
            "--position",
            "Only the message at this position, as peek shows it. Needed if it has another key, or may not be stuck.",
            false);

    SkipCommand() {
        super(
                "skip",
                "Discard the one message that holds a key up, if it is stuck.",
                "orders --key customer-42 --yes",
                Parameters.TOPIC,
                Parameters.KEY,
                Parameters.SUBSCRIPTION,
                Parameters.SEGMENT,
                POSITION,
                Parameters.YES);
    }

    @Override
    void run(Call call) throws Failure {
        String subscription = call.subscription();
        Peeked peeked = Peeked.from(call.broker().get(Peeked.route(call, subscription)));
        Peeked.Message message = peeked.message();
        if (message == null) {
            throw new Failure(
                    Failure.Kind.FAILED, "No message holds that key up, so there is none to skip: see 'locate'.");
        }
        String position = message.position().toString();
        if (!call.value(POSITION).map(String::strip).orElse(position).equals(position)) {
            throw new Failure(
                    Failure.Kind.FAILED,
                    "The message that holds the key up is now at " + position
                            + ", so nothing was skipped: peek again.");
        }
        if ("NO".equals(peeked.stuck())) {
            throw new Failure(
                    Failure.Kind.FAILED,
                    "No stuck message holds that key up, so nothing was skipped: 'locate' says why it waits, if it does.");
        }
        call.confirm(
                Terminal.text("Subscription '" + subscription + "' will never get this message again:") + "\n"
                        + peeked.describe(),
                "--yes --position " + position);
        if (call.value(POSITION).isEmpty()
                && !message.hasKey(call.value(Parameters.KEY).orElseThrow())) {
            throw new Failure(
                    Failure.Kind.UNCONFIRMED,
                    "Nothing was changed, because that message has another key: to discard it, add --position "
                            + position + ".");
        }
        if (call.value(POSITION).isEmpty() && !"YES".equals(peeked.stuck())) {
            throw new Failure(
                    Failure.Kind.UNCONFIRMED,
                    "Nothing was changed, because that message may be healthy, as when its consumer restarts: to discard"
                            + " it all the same, add --position " + position + ".");
        }
        Route route = call.keyRoute("/segments/" + peeked.segment() + "/skip").with("subscription", subscription);
        call.broker().change("PUT", route.with("position", position));
        call.done(
                Call.json().put("segment", peeked.segment()).put("skipped", position),
                "Skipped message " + position + ".");
    }
}
