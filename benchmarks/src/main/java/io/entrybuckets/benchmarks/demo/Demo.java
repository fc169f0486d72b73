package io.entrybuckets.benchmarks.demo;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A group grows from one consumer to four and shrinks again under traffic, while every message is checked. */
public final class Demo {
    private static final String TOPIC = "topic://public/default/orders";
    private static final String SUBSCRIPTION = "billing";
    private static final List<String> NAMES = List.of("A", "B", "C", "D");
    private static final int BUCKETS = 4;
    private static final int KEYS = 1_000;
    private static final int MESSAGES_PER_SECOND = 5_000;
    private static final int SECONDS_PER_STEP = 3;
    private static final int IDLE_MESSAGES_PER_SECOND = 300;
    private static final int SECONDS_PER_SCENE = 15;

    private final Standalone pulsar;
    private final Checker checker = new Checker(KEYS);
    private final Deque<Member> group = new ArrayDeque<>();
    private final OwnersView view;

    private Demo(Standalone pulsar) {
        this.pulsar = pulsar;
        view = new OwnersView(pulsar, TOPIC, SUBSCRIPTION, checker);
    }

    public static void main(String[] args) {
        System.out.println("Starting a stock Pulsar broker with the NAR in protocols/ ...");
        int status = 0;
        try (Standalone pulsar = Standalone.builder().under(RunDirectory.path()).start()) {
            BeforeAndAfter.play(pulsar);
            System.out.println("Now our own client, on a scalable topic.");
            Demo demo = new Demo(pulsar);
            Verdict verdict = demo.play().assertExactlyOnce();
            System.out.printf(
                    "%nChecked %,d messages: %d lost, %d out of order, %d repeated.%n",
                    verdict.published(), verdict.missing(), verdict.reorderings(), verdict.repeats());
            if (List.of(args).contains("--keep-running")) {
                demo.keepRunning();
            }
            System.out.println("The broker stops now. To explore the live page, run: bin/demo --keep-running");
        } catch (Exception | AssertionError failure) {
            RunDirectory.explain("The demo failed", failure);
            status = 1;
        }
        System.exit(status);
    }

    private Verdict play() throws Exception {
        pulsar.createTopic(TOPIC, 1, BUCKETS);
        pulsar.enable(TOPIC);
        System.out.printf("Enabled %s: one segment of %d buckets.%n", TOPIC, BUCKETS);
        System.out.printf("A stock producer sends %,d messages a second on %,d keys.%n", MESSAGES_PER_SECOND, KEYS);
        System.out.printf("The live page: %s%n", page());
        System.out.println("Each bar is the ring of key hashes, 0000 to ffff, lettered by owner.");
        try (Closer closer = new Closer()) {
            Publisher publisher = closer.add(Publisher.to(closer.add(Flavor.STOCK.connect(pulsar)), TOPIC, checker));
            for (String name : NAMES) {
                join(closer.add(member(name)));
                if (group.size() == 1) {
                    publisher.start(MESSAGES_PER_SECOND);
                }
                view.show(SECONDS_PER_STEP);
            }
            while (group.size() > 1) {
                leave(group.removeLast());
                view.show(SECONDS_PER_STEP);
            }
            publisher.stop();
            return checker.awaitComplete();
        }
    }

    /** Gives the page something to show until the user ends it, at a rate that a disk can take for hours. */
    private void keepRunning() throws Exception {
        System.out.printf(
                "%nRunning until Ctrl-C. Open %s%nand locate a key, such as %s.%n", page(), Payload.keyName(7));
        try (Closer closer = new Closer()) {
            join(closer.add(member("A")));
            Member stalling = closer.add(member("B"));
            join(stalling);
            closer.add(Publisher.to(closer.add(Flavor.STOCK.connect(pulsar)), TOPIC, checker))
                    .start(IDLE_MESSAGES_PER_SECOND);
            while (true) {
                join(member("C"));
                SECONDS.sleep(SECONDS_PER_SCENE);
                System.out.printf("%nB stalls%n");
                stalling.worker().pause();
                SECONDS.sleep(SECONDS_PER_SCENE);
                System.out.printf("%nB goes on%n");
                stalling.worker().resume();
                SECONDS.sleep(SECONDS_PER_SCENE);
                leave(group.removeLast());
                SECONDS.sleep(SECONDS_PER_SCENE);
            }
        }
    }

    private String page() {
        return pulsar.webUrl() + "/admin/v2/entry-buckets/page/#topic=" + TOPIC;
    }

    private Member member(String name) throws Exception {
        return new Member(name, Flavor.OURS.connect(pulsar), checker.consumer(name));
    }

    private void join(Member member) throws Exception {
        System.out.printf("%n%s joins%n", member.name());
        member.join(TOPIC, SUBSCRIPTION, AckPolicy.EACH);
        group.addLast(member);
    }

    private static void leave(Member member) throws Exception {
        System.out.printf("%n%s leaves%n", member.name());
        member.close();
    }
}
