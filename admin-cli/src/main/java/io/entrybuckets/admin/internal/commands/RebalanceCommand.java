package io.entrybuckets.admin.internal.commands;

import io.entrybuckets.admin.internal.terminal.Failure;

/** {@code entry-buckets rebalance TOPIC}. It repeats and discards nothing, so it asks for no {@code --yes}. */
final class RebalanceCommand extends Command {
    RebalanceCommand() {
        super(
                "rebalance",
                "Give every member an equal share again, undoing the moves made by load.",
                "orders",
                Parameters.TOPIC,
                Parameters.SUBSCRIPTION);
    }

    @Override
    void run(Call call) throws Failure {
        String subscription = call.subscription();
        call.broker().change("PUT", call.route("/rebalance").with("subscription", subscription));
        call.done(
                Call.json().put("rebalanced", subscription),
                "The members of '" + subscription + "' are moving to equal shares.");
    }
}
