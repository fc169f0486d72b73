package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.SegmentReport;

/** One Pulsar consumer: it looks its segment up and connects, again and again, until it is closed. */
final class MemberLink implements Link {
    private static final int MAX_BACKOFF_MILLIS = 100;

    final Member member;
    final Segment segment;
    final Identity.Role role;

    /** Null between attempts. */
    Connection connection;

    private final World world;
    private final int number;
    private boolean attached;
    private boolean closed;

    MemberLink(World world, Member member, Segment segment, Identity.Role role, int number) {
        this.world = world;
        this.member = member;
        this.segment = segment;
        this.role = role;
        this.number = number;
        member.node.after(world.networkMillis(), this::connect);
    }

    void onAttached() {
        attached = true;
        member.onAttached(this);
    }

    void onDetached() {
        attached = false;
        connection = null;
        member.onDetached(this);
        retry();
    }

    @Override
    public void send(Report report) {
        if (attached) {
            connection.report(report instanceof SegmentReport told ? asSent(told) : report);
        }
    }

    private SegmentReport asSent(SegmentReport told) {
        return new SegmentReport(
                told.session(),
                told.sentAtMillis(),
                told.wantsLease(),
                told.seenNotice(),
                told.epoch(),
                told.claims(),
                told.progress(),
                told.requests(),
                told.creditBytes(),
                told.leaving(),
                told.oldestRun(),
                member.followsKeys ? world.sabotage.rewrite(told.keys()) : null);
    }

    @Override
    public void permit(int messages) {
        if (attached) {
            connection.permit(messages);
        }
    }

    @Override
    public void close() {
        closed = true;
        attached = false;
        member.links.remove(this);
        if (connection != null) {
            connection.closeFromMember();
            connection = null;
        }
    }

    private void connect() {
        if (closed) {
            return;
        }
        if (segment.deleted) {
            member.refreshLayout();
            retry();
        } else if (segment.owner.isAvailable()) {
            connection = new Connection(world, this, segment.owner);
        } else {
            retry();
        }
    }

    private void retry() {
        member.node.after(world.dice.between(1, MAX_BACKOFF_MILLIS), this::connect);
    }

    @Override
    public String toString() {
        return member + "/" + segment + (role == Identity.Role.CONTROL ? "/control" : "/data") + number;
    }
}
