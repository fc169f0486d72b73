package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.proto.internal.KeySpace;
import java.util.HashMap;
import java.util.Map;

/** An ownership listener that checks what it is told. */
final class Listener {
    private static final long SCALABLE = -1;

    private final World world;
    private final Member member;
    /** By partition, and under {@link #SCALABLE} for all other segments. */
    private final Map<Long, KeySpace> owned = new HashMap<>();

    Listener(World world, Member member) {
        this.world = world;
        this.member = member;
    }

    void onChange(Ownership.Change change) {
        world.trace(() -> member + " is told " + change);
        long partition = change.partition() < world.topic.layout().partitions() ? change.partition() : SCALABLE;
        if (change.kind() != Ownership.Kind.ASSIGNED) {
            owned.put(partition, ownedIn(partition).minus(change.keys()));
            if (change.kind() == Ownership.Kind.LOST && world.scenario.graceful()) {
                throw new Violation(
                        Violation.Promise.OWNERSHIP, member + " has lost " + change.keys() + " with no fault");
            }
            return;
        }
        owned.put(partition, ownedIn(partition).union(change.keys()));
        for (Member other : world.members) {
            other.application.listener.owned.forEach((theirPartition, theirs) -> {
                // A key may be in any one partition, and then in the scalable topic.
                boolean rivals = theirPartition == partition ? !other.equals(member) : partition == SCALABLE;
                KeySpace both = ownedIn(partition).intersect(theirs);
                if (world.scenario.graceful() && rivals && !both.isEmpty()) {
                    throw new Violation(Violation.Promise.OWNERSHIP, member + " and " + other + " both own " + both);
                }
            });
        }
    }

    void checkOwns(Message message) {
        long id = message.segment.id;
        KeySpace keys = ownedIn(id < world.topic.layout().partitions() ? id : SCALABLE);
        if (!message.skipped && !keys.contains(message.key.segmentHash << 16 | message.key.hash)) {
            throw new Violation(
                    Violation.Promise.OWNERSHIP, member + " was handed " + message + " and owns only " + owned);
        }
    }

    private KeySpace ownedIn(long partition) {
        return owned.getOrDefault(partition, KeySpace.NONE);
    }
}
