package io.entrybuckets.quorum.internal.slots;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.merge.Names;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A reader as a state machine: batches, configurations, acknowledgements and ticks go in; messages, events and calls to
 * connections come out. One caller at a time.
 *
 * <p>It holds the same {@link Ballot} as the general merge, but cannot be one such merge per slot. A cluster delivers
 * all slots as one stream, so a slot cannot be held back alone. And offsets have no holes here, so every copy can vote
 * at once, wherever it stands, and a forgery holds up nothing behind it.
 *
 * @param <S> what it takes to connect to a cluster
 */
public final class SlotMerge<S> {
    private record Link<S>(S settings, Connection connection) {}

    private final Map<Origin, Link<S>> links = new LinkedHashMap<>();
    private final SlotStates states = new SlotStates();
    private final Connection.Factory<S> connections;
    private final Panel panel;
    private final Outbox outbox;
    private final Count count;
    private final Jams jams;
    private final Sweep sweep;
    private long acknowledgedMessages;

    /** The start gives each slot's first offset that the application has not received. */
    public SlotMerge(Limits limits, Optional<Map<WriterSlot, Long>> start, Connection.Factory<S> connections) {
        this.connections = connections;
        Memo.Allowance allowance = new Memo.Allowance(limits.historyBytes());
        panel = new Panel(limits);
        outbox = new Outbox(limits.outboxBytes());
        count = new Count(panel, states, outbox, allowance, start.isPresent());
        jams = new Jams(panel, states, outbox);
        sweep = new Sweep(panel, states, outbox, count, allowance);
        start.orElse(Map.of()).forEach((slot, offset) -> {
            SlotState state = states.get(slot);
            state.advanceTo(offset);
            state.unreceivedOffset = offset;
            states.prove(state);
        });
    }

    public void configure(Quorum<S> quorum) {
        Map<String, S> added = new TreeMap<>(quorum.sources());
        for (Origin origin : List.copyOf(panel.origins)) {
            if (!added.remove(origin.name(), link(origin).settings())) {
                // The votes that leave may be one side of a disagreement.
                states.waiting()
                        .forEach(state -> state.ballots.stream()
                                .filter(ballot -> ballot.isDisputed() && Panel.hasVoted(origin, ballot))
                                .forEach(ballot -> count.reportDispute(state, ballot)));
                close(origin);
            }
        }
        added.forEach(this::open);
        if (quorum.threshold() < panel.threshold) {
            // Votes that made no quorum have dropped their messages, and some of them make one now.
            panel.origins.stream()
                    .filter(origin -> origin.heldCopies > 0)
                    .toList()
                    .forEach(this::reconnect);
        }
        panel.threshold = quorum.threshold();
        outbox.add(new QuorumEvent.Configured<>(Names.sorted(quorum.sources().keySet().stream()), quorum.threshold()));
        states.waiting().forEach(state -> state.mayBeAgreedAhead = true);
        states.waiting().forEach(count::resolve);
        acknowledgeClusters();
    }

    /** Whether an origin may give one more batch. */
    public boolean hasRoom(Origin origin) {
        return !outbox.isFull() && panel.hasRoom(origin);
    }

    /** Takes a batch, unless its origin has been closed. */
    public void accept(Origin origin, CopyBatch batch) {
        if (links.containsKey(origin)) {
            Trail.Stretch stretch = origin.extendTrail(batch);
            if (batch.keep()) {
                stretch.hold();
            }
            for (Copy copy : batch.copies()) {
                count.accept(origin, copy, stretch);
            }
            acknowledgeClusters();
        }
    }

    /** Takes copies from the look that is under way. */
    public void found(Origin origin, List<Copy> copies) {
        Look look = origin.look;
        if (look != null && links.containsKey(origin)) {
            copies.forEach(copy -> count.acceptFound(origin, look, copy));
            acknowledgeClusters();
        }
    }

    /** Ends the look that is under way. The pause grows while looks find nothing, and is never shorter than the look. */
    public void looked(Origin origin, boolean reachedEnd) {
        Look look = requireNonNull(origin.look);
        origin.look = null;
        if (reachedEnd) {
            origin.finishedLook = look;
        }
        long longerMillis = Math.min(2 * origin.lookPauseMillis, panel.limits.longestLookPauseMillis());
        origin.lookPauseMillis = Math.max(panel.limits.stallMillis(), look.wasOfUse ? 0 : longerMillis);
        origin.lookDueAtMillis =
                panel.nowMillis + Math.max(origin.lookPauseMillis, panel.nowMillis - look.startedAtMillis);
    }

    /** Passes on an event that the edge has seen. */
    public void report(QuorumEvent<?> event) {
        outbox.add(event);
    }

    /** Starts over with a cluster whose connection is of no more use, unless its origin has been closed. */
    public void reconnect(Origin origin) {
        if (links.containsKey(origin)) {
            open(origin.name(), close(origin));
        }
    }

    /** Marks the passing of {@link Limits#TICK_MILLIS}. While the application is behind, no cluster is to blame. */
    public void tick() {
        if (outbox.isFull()) {
            states.waiting().forEach(count::resolve);
            return;
        }
        panel.nowMillis += Limits.TICK_MILLIS;
        for (Origin origin : panel.origins) {
            boolean asked = panel.hasRoom(origin);
            if (asked) {
                origin.ask(panel.limits.quietMillis());
            }
            origin.jammedMillis = asked ? 0 : origin.jammedMillis + Limits.TICK_MILLIS;
        }
        states.waiting().forEach(count::resolve);
        states.tidy();
        sweep.runIfDue();
        acknowledgeClusters();
        for (Origin origin : List.copyOf(panel.origins)) {
            if (jams.shouldReadAgain(origin)) {
                jams.carryOver(origin, open(origin.name(), close(origin)));
            } else {
                jams.makeRoomIfAwaited(origin);
                lookIfAwaited(origin);
            }
        }
    }

    private void lookIfAwaited(Origin origin) {
        if (origin.look != null || panel.nowMillis < origin.lookDueAtMillis) {
            return;
        }
        origin.lookDueAtMillis = panel.nowMillis + panel.limits.stallMillis() / 4;
        if (states.waiting().stream().anyMatch(state -> panel.isStalledOn(origin, state))) {
            origin.look = new Look(states.waiting(), panel.nowMillis);
            link(origin).connection().look();
        }
    }

    public boolean hasEvent() {
        return !outbox.isEmpty();
    }

    public @Nullable QuorumEvent<?> takeEvent() {
        return outbox.take();
    }

    /** Whether the application is so far behind that no origin has room. */
    public boolean isBackedUp() {
        return outbox.isFull();
    }

    public long receivedMessages() {
        return outbox.receivedMessages();
    }

    /** Each slot's first offset that the application has not received. */
    public Map<WriterSlot, Long> positions() {
        return states.all()
                .filter(state -> state.unreceivedOffset > 0)
                .collect(Collectors.toUnmodifiableMap(state -> state.slot, state -> state.unreceivedOffset));
    }

    /** Says that the application is done with so many of the {@link #receivedMessages}. */
    public void acknowledge(long messages) {
        acknowledgedMessages = Math.max(acknowledgedMessages, messages);
        acknowledgeClusters();
    }

    /** What the copies and the outbox take now. */
    long heldBytes() {
        return outbox.bytes()
                + panel.origins.stream().mapToLong(origin -> origin.heldBytes).sum();
    }

    private S close(Origin origin) {
        Link<S> link = link(origin);
        links.remove(origin);
        panel.remove(origin);
        states.waiting()
                .forEach(state -> state.ballots.stream()
                        .toList()
                        .forEach(ballot -> state.withdraw(ballot, vote -> vote.origin() == origin)));
        states.all().forEach(state -> state.headway.removeIf(headway -> headway.origin == origin));
        link.connection().close();
        return link.settings();
    }

    private Origin open(String name, S settings) {
        Origin origin = new Origin(name);
        panel.add(origin);
        links.put(origin, new Link<>(settings, connections.open(origin, settings)));
        return origin;
    }

    private Link<S> link(Origin origin) {
        return requireNonNull(links.get(origin));
    }

    private void acknowledgeClusters() {
        for (Origin origin : panel.origins) {
            for (Trail trail : origin.trails.values()) {
                Object id = trail.advance(acknowledgedMessages);
                if (id != null) {
                    origin.wasAcknowledged = true;
                    link(origin).connection().acknowledge(id);
                }
            }
            origin.trails.values().removeIf(Trail::isEmpty);
        }
    }
}
