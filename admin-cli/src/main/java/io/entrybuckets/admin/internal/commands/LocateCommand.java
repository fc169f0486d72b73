package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Table;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code entry-buckets locate TOPIC --key K}. */
final class LocateCommand extends Command {
    private static final Map<String, String> ADVICE = Map.of(
            "NO_PERMITS",
            "Its owner takes messages too slowly, or not at all. 'peek' shows the one it is at, and 'evict' gives its keys to the others.",
            "NO_ACK",
            "Its owner has messages and acknowledges none. 'peek' shows the first, and 'evict' gives its keys to the others.",
            "HANDOVER",
            "It is changing owner, and the last one has yet to acknowledge. That ends by the revoke deadline, or with 'evict'. If a stock consumer has left a transaction open, it ends with that transaction.",
            "GATE",
            "An earlier segment has not finished with this key: see the row for that one.",
            "PAUSED",
            "Its owner's application has paused it. It keeps its keys, and goes on when it is resumed.",
            "TOO_MANY_BEHIND",
            "Its owner has so many keys behind that it takes no others. 'doctor' says why.",
            "RETRY",
            "A message has failed, and waits for its retry. 'peek' shows it, and 'skip' discards it.",
            "TOO_MANY_DELAYED",
            "Its segment has as many delayed messages as it can hold. It goes on once one of them is acknowledged.",
            "NO_OWNER",
            "No consumer has this key. Start one, or run 'doctor'.");

    private static final Map<String, String> ADVICE_IF_BEHIND = Map.of(
            "FAILED",
            "One of its messages has failed, and waits for its retry. 'peek' shows it, and 'skip' discards it.",
            "OUTAGE",
            "It has failed together with most keys, so something that the handlers need is down. Mend that, and skip nothing.",
            "HUNG",
            "Its handler does not return, and the consumer's log has the stack. 'peek' shows the message, and 'skip' discards it.",
            "STILL_HUNG",
            "A handler still hangs on one of its messages that was skipped. Restart its consumer.",
            "HOT",
            "Its messages come faster than one handler takes them. More consumers help only if more keys are hot than there are handlers.",
            "SLOW",
            "Its handler has been running for a while.",
            "GATE",
            "It is behind in an earlier segment: see the row for that one.",
            "CATCHING_UP",
            "Nothing holds it up any more.");

    private static final String BUSY_OWNER =
            "Its owner's handlers are slow or hang on other keys. 'status' names them.";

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
            String name,
            TopicStatus.Lane lane,
            TopicStatus.@Nullable Key behind,
            @Nullable String ownerName) {

        boolean waitsForItsOwner() {
            return behind == null && Set.of("NO_PERMITS", "NO_ACK").contains(lane.cause());
        }
    }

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
        // Handlers are shared by all segments, so only the topic's status shows what keeps an owner busy.
        TopicStatus status = !call.has(Parameters.JSON)
                        && located.segments().stream()
                                .flatMap(place -> place.subscriptions().stream())
                                .anyMatch(Holder::waitsForItsOwner)
                ? call.status()
                : null;
        call.print(json, () -> describe(located, status));
        for (Place place : located.segments()) {
            TopicStatus.requireAnswered(place.id(), place.error());
        }
    }

    static String describe(Located located, @Nullable TopicStatus status) {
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
                        holder.behind() == null
                                ? lane.why()
                                : Words.of(holder.behind().reason()));
                notes.addAll(notesOn(holder, place, status));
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

    private static List<String> notesOn(Holder holder, Place place, @Nullable TopicStatus status) {
        List<String> notes = new ArrayList<>();
        TopicStatus.Lane lane = holder.lane();
        TopicStatus.Key key = holder.behind();
        if (key != null) {
            notes.add("For " + holder.name() + " it is behind at " + place.id() + ":" + key.position() + "."
                    + (key.due() == null ? "" : " Attempts: " + key.attempts() + ". The next is due " + key.due() + ".")
                    + (key.error() == null ? "" : " Last error: " + key.error()));
        }
        // Without an owner nothing is handled, whatever the last one has said of the key.
        boolean byKey = key != null && !lane.reason().equals("NO_OWNER");
        String cause = key != null && byKey ? key.reason() : lane.cause();
        boolean busy = status != null
                && holder.waitsForItsOwner()
                && Stream.of("HUNG", "STILL_HUNG", "SLOW", "HOT")
                        .anyMatch(reason -> status.keysBehind(holder.name(), lane.owner(), reason) > 0);
        String advice = busy ? BUSY_OWNER : (byKey ? ADVICE_IF_BEHIND : ADVICE).get(cause);
        if (advice != null) {
            notes.add(Words.of(cause) + ": " + advice);
        }
        return notes;
    }
}
