package io.entrybuckets.client.internal.member.claims;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.wire.Requests;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** What a member asks of one segment's dispatcher, and what the dispatcher has said that it holds. */
public final class Claims {
    final long segmentId;
    final HeldLease lease;
    private final boolean tracksOwnership;
    private final LongConsumer report;

    /** Gives the stopped ranges in which a handler is still at work. */
    final Supplier<Ranges> busy;

    private Epoch epoch = Epoch.NONE;
    private Ranges claimed = Ranges.NONE;
    private Ranges paused = Ranges.NONE;
    private Ranges gated = Ranges.NONE;
    private Ranges retained = Ranges.NONE;

    /** From the last notice of any session, since the member keeps its lanes while it reconnects. */
    private Holdings holdings = Holdings.NONE;

    /** What is in a run, by the last notice of this session. */
    public Ranges flowing = Ranges.NONE;

    /** What it has stopped owning since the application's ownership was last looked at. */
    private Ranges lost = Ranges.NONE;

    private List<Ranges> seen = List.of();

    /** When more of the member's own ranges were last acknowledged to the segment's end. */
    long endedAtMillis = Time.LONG_AGO;

    /** @param report takes the time, and tells the dispatcher that the member asks for something else */
    public Claims(
            long segmentId, boolean tracksOwnership, HeldLease lease, LongConsumer report, Supplier<Ranges> busy) {
        this.busy = busy;
        this.segmentId = segmentId;
        this.tracksOwnership = tracksOwnership;
        this.lease = lease;
        this.report = report;
    }

    // ---- What it asks for

    /**
     * Sets what the member wants of the segment.
     *
     * @param open the part of {@code assigned} that the gate lets through
     */
    public void want(Epoch newEpoch, Ranges assigned, Ranges open, long nowMillis) {
        // An application that is told of its keys needs to know that they stay before they leave the parent.
        Ranges wanted = tracksOwnership ? assigned : open;
        // The epoch only settles a contest, and the member reports anyway when one starts.
        boolean isContested = !newEpoch.equals(epoch)
                && !holdings.held().minus(holdings.revoking()).covers(wanted);
        epoch = newEpoch;
        if (!wanted.equals(claimed) || !assigned.minus(open).equals(gated) || isContested) {
            claimed = wanted;
            // From the claim on, or a segment that is sealed at once could open its children to others first.
            retained = tracksOwnership ? retained.union(wanted.minus(holdings.ended())) : retained;
            paused = wanted.minus(open);
            gated = assigned.minus(open);
            report.accept(nowMillis);
        }
    }

    /** Retains what stays with the member, and what is leaving but the application has yet to be told of. */
    void retain(Ranges untold, long nowMillis) {
        Ranges staying =
                holdings.held().union(claimed).minus(holdings.revoking()).minus(holdings.ended());
        Ranges ranges = staying.union(untold.intersect(holdings.held()));
        if (!ranges.equals(retained)) {
            retained = ranges;
            report.accept(nowMillis);
        }
    }

    public void withdraw() {
        claimed = Ranges.NONE;
    }

    public Epoch epoch() {
        return epoch;
    }

    public Ranges claimed() {
        return claimed;
    }

    /** Returns what is assigned, and held by the gate. */
    public Ranges gated() {
        return gated;
    }

    /** {@code inUse} is retained too. */
    public Requests requests(Ranges inUse, List<PendingAck> acks, boolean proof, boolean rest) {
        return new Requests(retained.union(inUse), paused, gated, List.of(), acks, proof, rest);
    }

    /** Whether all that the member holds is claimed and flowing, and no listener relies on its lease. */
    public boolean areAtRest() {
        return !tracksOwnership && flowing.equals(holdings.held()) && claimed.covers(flowing);
    }

    public boolean retainsNothing() {
        return retained.isEmpty();
    }

    /** Whether all that is claimed is flowing, apart from what is paused or waits for a retry. */
    public boolean isSettled(Ranges retrying) {
        return flowing.union(paused).union(retrying).covers(claimed);
    }

    // ---- What it holds

    public Holdings holdings() {
        return holdings;
    }

    /** Takes a notice's holdings. Returns the ranges that the member no longer owns, or has not owned without a break. */
    public Ranges follow(Holdings next, long nowMillis) {
        Ranges gone = holdings.held().minus(next.held().minus(next.since(holdings.nextRun())));
        lost = lost.union(gone);
        if (!holdings.ended().covers(next.ended().intersect(next.held()))) {
            endedAtMillis = nowMillis;
        }
        holdings = next;
        return gone;
    }

    public void loseAll() {
        lost = Ranges.ALL;
        holdings = Holdings.NONE;
    }

    public boolean hasNewsOfLoss() {
        return tracksOwnership && !lost.isEmpty();
    }

    /** Whether anything that decides the application's ownership has changed since that was last looked at. */
    public boolean hasNews() {
        return !lost.isEmpty() || !seen.equals(facts());
    }

    private List<Ranges> facts() {
        return List.of(claimed, flowing, holdings.held(), holdings.revoking(), holdings.ended());
    }

    Ranges takeLost() {
        seen = facts();
        Ranges taken = lost;
        lost = Ranges.NONE;
        return taken;
    }

    Ranges retained() {
        return retained.intersect(holdings.held());
    }

    boolean areHeld() {
        return holdings.held().covers(claimed);
    }
}
