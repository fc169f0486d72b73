package io.entrybuckets.quorum.internal.merge;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.MergeEvent;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.internal.merge.Voter.Head;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The merge as a state machine. It reads its sources only in {@link #step}, which its owner calls only while downstream
 * has demand: that is the backpressure. One caller at a time.
 */
public final class MergeState<S, E> {
    /** How often {@link #tick} is called in the time that makes a stall. */
    public static final int TICKS_PER_STALL = 10;

    private final MergeSettings<E> settings;
    private final Feed.Factory<S, E> feeds;
    private final History<E> history;
    private final Queue<MergeEvent<E>> events = new ArrayDeque<>();
    private final List<Voter<S, E>> voters = new ArrayList<>();

    /** The voters' heads, by rising offset. */
    private final List<Ballot<Head<E>>> ballots = new ArrayList<>();

    private List<String> roster = List.of();
    private int threshold;
    private long lastOffset;
    private int ticksWithoutProgress;
    private boolean deadlocked;

    public MergeState(MergeSettings<E> settings, Feed.Factory<S, E> feeds) {
        this.settings = settings;
        this.feeds = feeds;
        history = new History<>(settings.history(), settings.afterOffset());
        lastOffset = settings.afterOffset();
    }

    public boolean hasEvent() {
        return !events.isEmpty();
    }

    public @Nullable MergeEvent<E> takeEvent() {
        return events.poll();
    }

    public boolean hasRoomForConfiguration() {
        return events.size() < settings.controlEvents();
    }

    public void configure(Quorum<S> quorum) {
        stop(voter -> !voter.settings.equals(quorum.sources().get(voter.name)));
        quorum.sources().forEach((name, source) -> {
            if (!roster.contains(name)) {
                voters.add(
                        new Voter<>(name, source, feeds.open(name, source, lastOffset), lastOffset, history.count()));
            }
        });
        roster = names();
        threshold = quorum.threshold();
        deadlocked = false;
        events.add(new MergeEvent.Configured<>(Names.sorted(roster.stream()), threshold, lastOffset));
    }

    public void stopAll() {
        stop(voter -> true);
    }

    /** Reads a bounded amount from each source, and emits at most one element. False if there was nothing to do. */
    public boolean step() {
        boolean read = false;
        for (int i = 0; i < voters.size(); i++) {
            read |= read(voters.get(i));
        }
        for (int i = 0; i < ballots.size(); i++) {
            if (ballots.get(i).support() >= threshold) {
                emit(i);
                return true;
            }
        }
        reportImpasse();
        return read || hasEvent();
    }

    /** Marks the passing of time. A wait that is downstream's doing is no stall. */
    public void tick(boolean demanded) {
        if (!demanded || deadlocked || voters.isEmpty()) {
            ticksWithoutProgress = 0;
        } else if (++ticksWithoutProgress > TICKS_PER_STALL) {
            // The first tick after some progress may come at once, so it only starts the count.
            ticksWithoutProgress = 1;
            ballots.forEach(this::reportDisagreement);
            events.add(new MergeEvent.Stall<>(lastOffset, names(MergeState::maySpeak)));
        }
    }

    private boolean read(Voter<S, E> voter) {
        int taken = 0;
        // Bounded, so that a source that repeats itself without end keeps no other from being read.
        for (; voter.head == null && taken <= settings.lookAhead(); taken++) {
            E element = voter.feed.poll();
            if (element == null) {
                reportEnd(voter);
                break;
            }
            take(voter, element);
        }
        return taken > 0;
    }

    private void take(Voter<S, E> voter, E element) {
        long offset;
        Object equivalence;
        try {
            offset = settings.offset().applyAsLong(element);
            equivalence = requireNonNull(settings.equivalence().apply(element), "An element's class is null");
        } catch (RuntimeException malformed) {
            voter.feed.fail(malformed);
            return;
        }
        history.check(voter, offset, equivalence, events);
        if (offset > lastOffset) {
            Head<E> head = new Head<>(voter.name, offset, equivalence, element);
            voter.head = head;
            ballotAt(offset).add(head);
        }
    }

    private Ballot<Head<E>> ballotAt(long offset) {
        int index = 0;
        while (index < ballots.size() && ballots.get(index).offset() < offset) {
            index++;
        }
        if (index == ballots.size() || ballots.get(index).offset() != offset) {
            ballots.add(index, new Ballot<>(offset));
        }
        return ballots.get(index);
    }

    private void emit(int index) {
        Ballot<Head<E>> agreed = ballots.get(index);
        if (ballots.size() > 1 || agreed.isDisputed()) {
            ballots.subList(0, index + 1).forEach(this::reportDisagreement);
        }
        lastOffset = agreed.offset();
        int supporters = 0;
        for (int i = 0; i < voters.size(); i++) {
            Voter<S, E> voter = voters.get(i);
            Head<E> head = voter.head;
            if (head != null && head.offset() >= lastOffset) {
                supporters |= head.offset() == lastOffset && agreed.supportsLeader(head) ? 1 << i : 0;
                voter.nextToCheck = history.count() + 1;
            }
            if (head != null && head.offset() <= lastOffset) {
                voter.head = null;
            }
        }
        history.add(lastOffset, agreed.leader().equivalence(), roster, supporters);
        events.add(new MergeEvent.Agreed<>(lastOffset, elementsOf(agreed)));
        for (int i = index; i >= 0; i--) {
            ballots.remove(i);
        }
        ticksWithoutProgress = 0;
    }

    private Map<String, E> elementsOf(Ballot<Head<E>> agreed) {
        if (agreed.isDisputed()) {
            Object emitted = agreed.leader().equivalence();
            agreed.removeIf(head -> !head.equivalence().equals(emitted));
        }
        return new Elements<>(agreed.votes());
    }

    private void reportImpasse() {
        int best = 0;
        for (int i = 0; i < ballots.size(); i++) {
            best = Math.max(best, ballots.get(i).support());
        }
        for (int i = 0; i < voters.size(); i++) {
            Voter<S, E> voter = voters.get(i);
            if (voter.head != null) {
                reportEnd(voter);
            }
            best += maySpeak(voter) ? 1 : 0;
        }
        if (best < threshold && !deadlocked && !voters.isEmpty()) {
            deadlocked = true;
            ballots.forEach(this::reportDisagreement);
            Map<String, Long> waiting = new TreeMap<>();
            ballots.forEach(ballot -> ballot.votes().forEach(head -> waiting.put(head.source(), head.offset())));
            events.add(new MergeEvent.Deadlock<>(lastOffset, Collections.unmodifiableMap(waiting)));
        }
    }

    private void reportDisagreement(Ballot<Head<E>> ballot) {
        Set<String> lacking = names(voter -> voter.head != null && voter.head.offset() > ballot.offset());
        if (ballot.isDisputed() || !lacking.isEmpty()) {
            events.add(new MergeEvent.Divergence<>(ballot.offset(), ballot.sides(), lacking));
        }
    }

    private void reportEnd(Voter<S, E> voter) {
        if (voter.feed.hasEnded() && !voter.endReported) {
            voter.endReported = true;
            events.add(new MergeEvent.SourceEnded<>(voter.name, voter.feed.failure()));
        }
    }

    private void stop(Predicate<Voter<S, E>> unwanted) {
        List<Voter<S, E>> leaving = voters.stream().filter(unwanted).toList();
        // What they have sent so far is about to be dropped, and it may hold a disagreement.
        leaving.forEach(this::read);
        if (!deadlocked && leaving.stream().anyMatch(voter -> voter.head != null)) {
            ballots.forEach(this::reportDisagreement);
        }
        for (Voter<S, E> voter : leaving) {
            reportEnd(voter);
            ballots.forEach(ballot -> ballot.removeIf(head -> head.source().equals(voter.name)));
            voter.feed.stop();
        }
        ballots.removeIf(ballot -> ballot.votes().isEmpty());
        voters.removeAll(leaving);
        roster = names();
    }

    /** Whether it has no vote yet, and may still cast one. */
    private static boolean maySpeak(Voter<?, ?> voter) {
        return voter.head == null && !voter.feed.isExhausted();
    }

    private List<String> names() {
        return voters.stream().map(voter -> voter.name).toList();
    }

    private Set<String> names(Predicate<Voter<S, E>> which) {
        return Names.sorted(voters.stream().filter(which).map(voter -> voter.name));
    }
}
