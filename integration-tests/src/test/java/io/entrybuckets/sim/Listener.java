package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Ownership;
import io.entrybuckets.proto.internal.KeySpace;

/** An ownership listener that checks what it is told. */
final class Listener {
    private final World world;
    private final Member member;
    private KeySpace owned = KeySpace.NONE;

    Listener(World world, Member member) {
        this.world = world;
        this.member = member;
    }

    void onChange(Ownership.Change change) {
        world.trace(() -> member + " is told " + change);
        if (change.kind() != Ownership.Kind.ASSIGNED) {
            owned = owned.minus(change.keys());
            if (change.kind() == Ownership.Kind.LOST && world.scenario.graceful()) {
                throw new Violation(
                        Violation.Promise.OWNERSHIP, member + " has lost " + change.keys() + " with no fault");
            }
            return;
        }
        owned = owned.union(change.keys());
        // Pulsar may prune a parent, and so open its gate, while its last owner is still being told.
        boolean promised = world.scenario.graceful()
                && world.topic.unpruned().size()
                        > world.topic.layout().segments().lastKey();
        for (Member other : world.members) {
            KeySpace both = owned.intersect(other.application.listener.owned);
            if (promised && !other.equals(member) && !both.isEmpty()) {
                throw new Violation(Violation.Promise.OWNERSHIP, member + " and " + other + " both own " + both);
            }
        }
    }

    void checkOwns(Message message) {
        if (!message.skipped && !owned.contains(message.key.segmentHash << 16 | message.key.hash)) {
            throw new Violation(
                    Violation.Promise.OWNERSHIP, member + " was handed " + message + " and owns only " + owned);
        }
    }
}
