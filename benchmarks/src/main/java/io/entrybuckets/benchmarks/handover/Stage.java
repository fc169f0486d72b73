package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Timeline;
import io.entrybuckets.benchmarks.frame.Timeline.Span;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.ChildConsumer;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/** One side's topic, its steady traffic, and the group that consumes it. */
final class Stage implements AutoCloseable {
    static final int KEYS = 1_000;
    static final int MESSAGES_PER_SECOND = 2_000;

    private static final String SUBSCRIPTION = "group";
    private static final Duration SETTLE_LIMIT = Duration.ofSeconds(150);

    /** A little more than the time in which every key has a message. */
    private static final Duration LAP = Duration.ofMillis(1_100L * KEYS / MESSAGES_PER_SECOND);

    /** A member in a child JVM. */
    record Victim(ChildConsumer process, Checker.Tally tally) {}

    interface Action {
        void run() throws Exception;
    }

    private final Standalone pulsar;
    private final Flavor flavor;
    private final String topic;
    private final Checker checker = new Checker(KEYS);
    private final Timeline timeline = new Timeline(KEYS);
    private final Closer closer = new Closer();
    private final Publisher publisher;
    private final Set<String> present = new HashSet<>();
    private int named;

    /** The topic has Pulsar's default shape: one segment of four buckets. */
    Stage(Run run, Flavor flavor, boolean autoScale) throws Exception {
        this.pulsar = run.pulsar();
        this.flavor = flavor;
        topic = pulsar.createDefaultTopic();
        closer.add(() -> pulsar.topics().deleteScalableTopic(topic, true));
        if (!autoScale) {
            pulsar.setAutoScale(topic, false);
        }
        if (flavor == Flavor.OURS) {
            pulsar.enable(topic);
        }
        publisher = closer.add(Publisher.to(closer.add(Flavor.STOCK.connect(pulsar)), topic, checker));
    }

    String topic() {
        return topic;
    }

    Timeline timeline() {
        return timeline;
    }

    /** Forms a group, starts the traffic, and returns when every member has work. */
    List<Member> open(int size, AckPolicy acks) throws Exception {
        List<Member> group = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            group.add(newMember());
            join(group.get(i), acks);
        }
        publisher.start(MESSAGES_PER_SECOND);
        settle();
        return group;
    }

    Member newMember() throws Exception {
        String name = "member-" + ++named;
        return closer.add(
                new Member(name, flavor.connect(pulsar), timeline.recorder(name).andThen(checker.consumer(name))));
    }

    void join(Member member, AckPolicy acks) throws Exception {
        member.join(topic, SUBSCRIPTION, acks);
        present.add(member.name());
    }

    void leave(Member member) throws Exception {
        member.close();
        present.remove(member.name());
    }

    /** Adds a member in a child JVM, and returns when it has work. */
    Victim joinVictim() throws Exception {
        Checker.Tally tally = checker.consumer("victim-" + ++named);
        ChildConsumer process = closer.add(ChildConsumer.start(
                pulsar,
                new ChildConsumer.Spec(flavor, topic, SUBSCRIPTION, tally.name()),
                timeline.recorder(tally.name()).andThen(tally)));
        present.add(tally.name());
        settle();
        return new Victim(process, tally);
    }

    /** From now on the group counts as settled only when others have the victim's keys. */
    void writeOff(Victim victim) {
        present.remove(victim.tally().name());
    }

    /** Does something to the group, and watches until it has settled. */
    Change change(Action action) throws Exception {
        List<String> before = timeline.holders();
        long startMicros = Payload.nowMicros();
        action.run();
        settle();
        return new Change(Span.since(startMicros), before, timeline.holders());
    }

    /** Lets the traffic run and does nothing. */
    Span watch(Duration time) throws InterruptedException {
        long startMicros = Payload.nowMicros();
        Thread.sleep(time.toMillis());
        return Span.since(startMicros);
    }

    /** Ends the traffic, and judges all of it. */
    Verdict finish() throws Exception {
        publisher.stop();
        return checker.awaitComplete(SETTLE_LIMIT);
    }

    @Override
    public void close() throws Exception {
        closer.close();
    }

    /** Waits until the group has caught up, each member and nobody else has keys, and none moved for a whole lap. */
    private void settle() throws Exception {
        Instant deadline = Instant.now().plus(SETTLE_LIMIT);
        List<String> holders = List.of();
        while (Instant.now().isBefore(deadline)) {
            List<String> before = holders;
            Thread.sleep(LAP.toMillis());
            checker.awaitCaughtUp(SETTLE_LIMIT);
            holders = timeline.holders();
            if (holders.equals(before) && Set.copyOf(holders).equals(present)) {
                return;
            }
        }
        throw new TimeoutException("After %d s the %s group is %s, but the keys are with %s"
                .formatted(SETTLE_LIMIT.toSeconds(), flavor, present, Set.copyOf(holders)));
    }
}
