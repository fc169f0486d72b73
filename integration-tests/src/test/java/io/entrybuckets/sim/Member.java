package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.MemberSettings;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A consumer's process: the real membership, its links and its timer. */
final class Member implements Transport {
    final long id;
    final Node node;
    final Application application;

    /** If not, it stands for the first release's client, and never fails on a message. */
    final boolean followsKeys;

    final List<MemberLink> links = new ArrayList<>();

    private final World world;
    private final Alarm alarm;
    private final Membership<SentEntry.Received> membership;
    private final Map<Node, Socket> sockets = new HashMap<>();
    private Assignment assignment = Assignment.NONE;
    private int linksOpened;

    Member(World world, long id) {
        this.world = world;
        this.id = id;
        node = new Node(world, "m" + id);
        MemberSettings settings = new MemberSettings(
                world.dice.oneOf(0, 10, 100), world.dice.oneOf(1, 4 << 20), true, world.scenario.listens(), 0, 0);
        Inbox<SentEntry.Received> inbox = new Inbox<>(world.scenario.keptBytes());
        followsKeys = !world.dice.percent(world.scenario.earlierClientPercent());
        membership = new Membership<>(settings, world.sabotage.rewrite(world.topic.layout()), inbox, this);
        application = followsKeys && world.dice.percent(world.scenario.processorPercent())
                ? new ProcessingApplication(world, this, inbox, membership)
                : new ReceivingApplication(world, this, inbox, membership);
        alarm = new Alarm(node, () -> {
            membership.onTick(node.nowMillis());
            application.wakeForNews();
        });
        world.trace(() -> this + " JOINS with " + settings + ", and its clock at " + node.nowMillis());
    }

    /** Returns the newest assignment that it has been sent. */
    Assignment assignment() {
        return assignment;
    }

    List<Connection> connections() {
        return links.stream()
                .map(link -> link.connection)
                .filter(Objects::nonNull)
                .toList();
    }

    Socket socketTo(Node broker) {
        return world.scenario.socketPerLink()
                ? Socket.between(world, node, broker)
                : sockets.computeIfAbsent(broker, unused -> Socket.between(world, node, broker));
    }

    /** Leaves once its application has finished what it has taken. */
    void leaveWhenDone() {
        application.finishThen(() -> {
            leave(true);
            if (!world.stormy && world.members.isEmpty()) {
                world.startMember();
            }
        });
    }

    void leave(boolean acknowledgeFirst) {
        world.trace(() -> this + " LEAVES");
        application.end(acknowledgeFirst);
        membership.close(node.nowMillis());
        world.members.remove(this);
        if (!links.isEmpty()) {
            throw new Violation(Violation.Promise.NO_LEAK, this + " has left " + links + " open");
        }
    }

    void crash() {
        node.kill();
        application.end(false);
        connections().forEach(Connection::onMemberGone);
        world.members.remove(this);
    }

    // ---- From the network

    void onAttached(MemberLink link) {
        world.trace(() -> link + " is attached");
        membership.onAttached(link.segment.id, link, node.nowMillis());
    }

    void onDetached(MemberLink link) {
        world.trace(() -> link + " is detached");
        membership.onDetached(link.segment.id, link, node.nowMillis());
        application.wakeForNews();
    }

    void onNotice(MemberLink link, Notice notice) {
        world.trace(() -> link + " <- " + notice);
        if (notice instanceof Assignment next && next.epoch().isAfter(assignment.epoch())) {
            assignment = next;
        }
        membership.onNotice(link.segment.id, link, notice, node.nowMillis());
        application.wakeForNews();
    }

    void onEntry(MemberLink link, long run, int count, SentEntry entry) {
        world.trace(() -> link + " <- entry " + entry.start() + " of run " + run);
        if (entry.entry().chunk() == null) {
            membership.onEntry(link.segment.id, link, run, count, entry, node.nowMillis());
        } else {
            membership.onChunk(link.segment.id, link, run, count, entry.asChunk(), node.nowMillis());
        }
        application.wake();
    }

    // ---- The membership's effects

    @Override
    public Link open(long segmentId, Identity.Role role, Ranges ranges) {
        MemberLink link = new MemberLink(world, this, world.topic.segment(segmentId), role, ++linksOpened);
        links.add(link);
        return link;
    }

    @Override
    public long nowMillis() {
        return node.nowMillis();
    }

    @Override
    public void wakeAt(long millis) {
        alarm.wakeAt(millis);
    }

    @Override
    public void refreshLayout() {
        Layout layout = world.sabotage.rewrite(world.topic.layout());
        node.after(world.networkMillis(), () -> {
            world.trace(() -> this + " <- layout " + layout.epoch());
            membership.onLayout(layout, node.nowMillis());
            application.wakeForNews();
        });
    }

    @Override
    public void joined() {
        world.trace(() -> this + " has joined");
    }

    @Override
    public void unanswered(long segmentId, Identity.Role role) {
        warn(segmentId, role + " has had no hello");
    }

    @Override
    public void warn(long segmentId, String what) {
        world.trace(() -> this + " warns of s" + segmentId + ": " + what);
    }

    @Override
    public void fail(long segmentId, String why) {
        throw new Violation(Violation.Promise.LIVENESS, this + " gave up on s" + segmentId + ": " + why);
    }

    @Override
    public String toString() {
        return "m" + id;
    }
}
