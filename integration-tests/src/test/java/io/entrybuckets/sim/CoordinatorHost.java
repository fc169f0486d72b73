package io.entrybuckets.sim;

import io.entrybuckets.controller.internal.Election;
import io.entrybuckets.controller.internal.SubscriptionCoordinator;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Refusal;

/** Carries out what the real election and its coordinator decide. */
final class CoordinatorHost implements Election.Host<Connection>, SubscriptionCoordinator.Effects {
    final Election<Connection> election;

    private final World world;
    private final Activation activation;

    CoordinatorHost(World world, Activation activation) {
        this.world = world;
        this.activation = activation;
        election = new Election<>(activation.loaded.segment.id, this);
    }

    @Override
    public void greet(Connection connection, Assignment hello) {
        connection.tell(hello);
    }

    @Override
    public long storedTerm() {
        return activation.loaded.cursor.read().term();
    }

    @Override
    public void storeTerm(long term) {
        activation.writeProperty(
                cursor -> cursor.withTerm(term), stored -> election.onTermStored(term, stored, activation.nowMillis()));
    }

    @Override
    public SubscriptionCoordinator elect(long term, Layout layout, long nowMillis) {
        return new SubscriptionCoordinator(
                world.scenario.coordinator(), layout.anchor(), term, layout, this, nowMillis);
    }

    @Override
    public void assign(long memberId, Assignment assignment) {
        election.connectionOf(memberId).ifPresent(connection -> connection.tell(assignment));
    }

    @Override
    public void refuse(long memberId, Refusal refusal) {
        throw new Violation(Violation.Promise.LIVENESS, "m" + memberId + " was refused: " + refusal.reason());
    }

    @Override
    public void dropped(long memberId) {
        world.trace(() -> activation.loaded + " drops m" + memberId + " from the group");
    }

    @Override
    public void rebucket(long id, int buckets) {
        world.scheduler.after(world.storageMillis(), () -> world.topic.rebucket(id, buckets));
    }
}
