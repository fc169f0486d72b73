package io.entrybuckets.admin.internal.commands;

import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.util.List;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets evict TOPIC --member M --yes}. */
final class EvictCommand extends Command {
    private static final ParameterDescriptor MEMBER =
            Parameters.option("--member", "Its id or its consumer name, as status shows them.", true);

    EvictCommand() {
        super(
                "evict",
                "End a member's consumer, and give its keys to the others.",
                "orders --member billing-3 --yes",
                Parameters.TOPIC,
                MEMBER,
                Parameters.SUBSCRIPTION,
                Parameters.YES);
    }

    @Override
    void run(Call call) throws Failure {
        String subscription = call.subscription();
        TopicStatus status = call.status();
        TopicStatus.GroupMember member =
                find(status, subscription, call.value(MEMBER).orElseThrow());
        long waiting = status.waitingIn(subscription, lane -> member.id().equals(lane.owner()));
        int others = status.groupOf(subscription).size() - 1;
        String who = member.consumerName() + " (" + member.id() + ")";
        String heirs = others == 0 ? "the next member that joins" : "the other " + others;
        String effect = "The consumer of " + who + " ends with an error. Its %d or so".formatted(waiting)
                + " unacknowledged messages go to " + heirs + ", and those that it has begun repeat.";
        int hung = status.keysBehind(subscription, member.id(), "HUNG");
        String warning = hung == 0
                ? ""
                : " Handlers hang on " + hung + " of its keys, and may hang at the next consumer too: see 'doctor'.";
        call.confirm(Terminal.text(effect + warning), "--yes");
        Route route = call.route("/evict").with("subscription", subscription).with("member", member.id());
        call.broker().change("PUT", route);
        call.done(Call.json().put("evicted", member.id()), "Evicted " + who + ".");
    }

    private static TopicStatus.GroupMember find(TopicStatus status, String subscription, String typed) throws Failure {
        List<TopicStatus.GroupMember> found = status.groupOf(subscription).stream()
                .filter(member -> member.id().equalsIgnoreCase(typed.strip())
                        || member.consumerName().equals(typed))
                .toList();
        if (found.isEmpty()) {
            status.requireComplete();
            throw new Failure(
                    Failure.Kind.NOT_FOUND,
                    "Subscription '" + subscription + "' has no member '" + typed + "': status lists those it has.");
        } else if (found.size() > 1) {
            throw Failure.usage(
                    found.size() + " members are named '" + typed + "': give the id of one, as status shows it.");
        }
        return found.get(0);
    }
}
