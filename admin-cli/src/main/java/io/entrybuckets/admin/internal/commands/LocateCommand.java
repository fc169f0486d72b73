package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Table;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code entry-buckets locate TOPIC --key K}. */
final class LocateCommand extends Command {
    private static final Map<String, String> ADVICE = Map.of(
            "NO_PERMITS",
                    "Its owner takes messages too slowly, or not at all. 'peek' shows the one it is at, and 'evict' gives its keys to the others.",
            "NO_ACK",
                    "Its owner has messages and acknowledges none. 'peek' shows the first, and 'evict' gives its keys to the others.",
            "HANDOVER",
                    "It is changing owner, and the last one has yet to acknowledge. That ends by the revoke deadline, or with 'evict'.",
            "GATE", "An earlier segment has not finished with this key: see the row for that one.",
            "RETRY", "A message has failed, and waits for its retry. 'peek' shows it, and 'skip' discards it.",
            "NO_OWNER", "No consumer has this key. Start one, or run 'doctor'.");

    record Located(String key, int hash, List<Place> segments) {
        Located {
            segments = List.copyOf(segments);
        }
    }

    record Place(
            long id,
            TopicStatus.Range bucket,
            @Nullable String routedBy,
            List<Holder> subscriptions,
            @Nullable String error) {}

    record Holder(
            String name, TopicStatus.Lane lane, @Nullable String ownerName) {}

    LocateCommand() {
        super(
                "locate",
                "Show where a key is, who has it, how late it is and why.",
                "orders --key customer-42",
                Parameters.TOPIC,
                Parameters.KEY,
                Parameters.SUBSCRIPTION,
                Parameters.SEGMENT);
    }

    @Override
    void run(Call call) throws Failure {
        JsonNode json =
                call.broker().get(call.keyRoute("/locate").with("subscription", call.value(Parameters.SUBSCRIPTION)));
        Located located = Broker.read(json, Located.class, "a key's place");
        call.print(json, () -> describe(located));
        for (Place place : located.segments()) {
            TopicStatus.requireAnswered(place.id(), place.error());
        }
    }

    static String describe(Located located) {
        Table table = new Table("SUBSCRIPTION", "SEGMENT", "BUCKET", "CONSUMER", "MEMBER", "LAG", "AGE", "REASON");
        Set<String> notes = new LinkedHashSet<>();
        for (Place place : located.segments()) {
            if (place.subscriptions().isEmpty()) {
                String why = place.error() == null ? "no entry-buckets consumer" : "no answer";
                table.add(null, place.id(), place.bucket(), null, null, null, null, why);
            }
            for (Holder holder : place.subscriptions()) {
                TopicStatus.Lane lane = holder.lane();
                table.add(
                        holder.name(),
                        place.id(),
                        place.bucket(),
                        holder.ownerName(),
                        lane.owner(),
                        lane.lagMessages(),
                        Words.age(lane.lagMillis()),
                        lane.why());
                if (ADVICE.containsKey(lane.reason())) {
                    notes.add(Words.of(lane.reason()) + ": " + ADVICE.get(lane.reason()));
                }
            }
            if (place.routedBy() != null) {
                notes.add(
                        "Partition " + place.id() + " has the key if its producer hashes by " + place.routedBy() + ".");
            }
        }
        String headline = Terminal.text("Key '%s' hashes to %04x.".formatted(located.key(), located.hash()));
        String advice = notes.stream().map(Terminal::text).collect(Collectors.joining("\n"));
        return String.join("\n\n", headline, table.toString(), advice).strip();
    }
}
