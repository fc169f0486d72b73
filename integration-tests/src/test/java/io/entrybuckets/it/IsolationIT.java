package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** No member holds up another, and every member gets work. */
@ExtendWith(SharedBroker.class)
class IsolationIT {
    @Test
    @BothVersions
    void othersGetAllTheirMessagesWhileOneStopsAndItCatchesUpFromTheBookie(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.join("a");
            group.join("b");
            group.join("c");
            StreamConsumer<byte[]> stopped = group.subscribe("stopped");
            Ranges its = group.awaitOwners(0, "Key_Shared", "a", "b", "c", "stopped")
                    .members()
                    .get("stopped");
            // Holding a message keeps the bucket with it, however long this takes.
            group.publisher().publish(Group.KEYS);
            group.tally("stopped").handle(Payload.decode(stopped.receive().value()));

            // Several times its prefetch and the subscription's window together.
            group.publisher().payloadBytes(2_000).publish(49 * Group.KEYS);
            long theirs = 50L * (Group.KEYS - Group.keysIn(its).size());
            group.checker.awaitFirstDeliveries(theirs + 1, Group.PATIENCE);
            assertThat(group.tally("stopped").handled()).isEqualTo(1);

            // The next owner of the segment starts with an empty cache.
            pulsar.admin().namespaces().unload("public/default");
            group.own(Worker.start(stopped, group.tally("stopped")));
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void sixteenMembersAllWorkOnABacklogThatWasWrittenWithFourBuckets(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.publisher().publish(10_000);
            String[] names = IntStream.range(0, 16).mapToObj(i -> "m" + i).toArray(String[]::new);
            List<Worker> workers = new ArrayList<>();
            for (String name : names) {
                workers.add(group.joinPaused(name));
            }
            group.awaitOwners(0, "Key_Shared", names);
            workers.forEach(Worker::resume);
            group.finish().assertExactlyOnce();
            assertThat(names).allMatch(name -> group.tally(name).handled() > 0);

            for (Worker worker : workers.subList(4, 16)) {
                worker.close();
            }
            await().until(
                            () -> group.seen(0).members().values(),
                            owners -> owners.size() == 4
                                    && owners.stream()
                                            .allMatch(ranges -> ranges.width() == 0x4000
                                                    && ranges.list().get(0).start() % 0x4000 == 0));
        }
    }

    @Test
    void memberThatLagsShedsRangesToOneWithRoom(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 2)) {
            Worker slow = group.join("slow").handlerDelay(Duration.ofMillis(20));
            group.join("fast");
            group.awaitOwners(0, "Key_Shared", "slow", "fast");
            group.publisher().start(400);

            await().atMost(Group.PATIENCE)
                    .until(() -> group.seen(0).members().get("fast").width() > 0xc000);
            slow.handlerDelay(Duration.ZERO);
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void stuckMemberShowsInStatusAndLosesTheBucketsInWhichItHoldsNothing(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.join("free");
            StreamConsumer<byte[]> stuck = group.subscribe("stuck");
            group.awaitOwners(0, "Key_Shared", "free", "stuck");
            group.publisher().publish(5 * Group.KEYS);
            var inHand = stuck.receive();
            int bucket = KeyHash.of(inHand.key().orElseThrow()) & 0xc000;
            Ranges kept = Ranges.of(bucket, bucket + 0x3fff);

            await().atMost(Group.PATIENCE).until(group::stuckMembers, List.of("stuck")::equals);
            group.checker.awaitFirstDeliveries(
                    5L * (Group.KEYS - Group.keysIn(kept).size()), Group.PATIENCE);
            assertThat(group.seen(0).members()).containsEntry("stuck", kept);

            group.tally("stuck").handle(Payload.decode(inHand.value()));
            group.own(Worker.start(stuck, group.tally("stuck")));
            group.finish().assertExactlyOnce();
            await().until(() -> group.stuckMembers().isEmpty()
                    && group.seen(0).members().get("stuck").width() == 0x8000);
        }
    }
}
