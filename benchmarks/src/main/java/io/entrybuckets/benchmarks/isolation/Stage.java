package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;

/** One side's group of four on a new topic. One member can be stopped: it stays connected, and receives nothing. */
final class Stage implements AutoCloseable {
    static final AckPolicy ACKS = AckPolicy.everyMessages(100);

    private static final Duration CATCH_UP_LIMIT = Duration.ofMinutes(2);

    private final Closer closer = new Closer();
    private final BatchesOfTen traffic;
    private final Checker checker;
    private final Group group;
    private final Member chosen;

    /** @param others sees every message of the three other members */
    Stage(Run run, Flavor flavor, Handler others) throws Exception {
        traffic = closer.add(new BatchesOfTen(run));
        checker = traffic.checker();
        group = closer.add(new Group(run, flavor, traffic.topic(), checker));
        for (int i = 1; i < BatchesOfTen.BUCKETS; i++) {
            group.join(ACKS, others);
        }
        chosen = group.join(ACKS, message -> {});
        group.settle(traffic.publisher(), BatchesOfTen.LAP);
    }

    BatchesOfTen traffic() {
        return traffic;
    }

    /** Call it when everything that was sent has been delivered. */
    Stall stopOne() throws Exception {
        chosen.worker().pause();
        chosen.worker().acknowledge();
        return new Stall();
    }

    /** Lets a stopped member go on, and waits until the group has handled everything. */
    Verdict finish() throws InterruptedException {
        chosen.worker().resume();
        return checker.awaitComplete(CATCH_UP_LIMIT);
    }

    @Override
    public void close() throws Exception {
        closer.close();
    }

    /** The time since a member stopped. */
    final class Stall {
        private final BitSet othersKeys = othersKeys();
        private final long sentBefore = traffic.sentTo(othersKeys);
        private final long deliveredBefore = checker.firstDeliveries();

        /** Waits until the others have all their messages or starve, and returns the percentage that they have. */
        double awaitOthers() throws InterruptedException {
            long theirs = traffic.sentTo(othersKeys) - sentBefore;
            group.awaitOrStarve(deliveredBefore + theirs);
            if (!othersKeys().equals(othersKeys)) {
                throw new IllegalStateException("The stopped member lost keys, so the run is not about isolation");
            }
            return 100.0 * (checker.firstDeliveries() - deliveredBefore) / theirs;
        }
    }

    private BitSet othersKeys() {
        List<String> holders = group.holders();
        BitSet keys = new BitSet();
        for (int key = 0; key < holders.size(); key++) {
            keys.set(key, !holders.get(key).equals(chosen.name()));
        }
        return keys;
    }
}
