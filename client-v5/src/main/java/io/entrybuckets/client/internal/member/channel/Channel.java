package io.entrybuckets.client.internal.member.channel;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Report;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The links to one peer. Normally there is one. To change it, the next is opened first and the old one is closed last,
 * after the peer's hello on the new one: so the peer never takes the change for the member leaving.
 */
public final class Channel {
    /** How long a peer may take over its hello before the member says what it is waiting for. */
    public static final int HELLO_TIMEOUT_MILLIS = 5_000;

    private final Transport transport;
    private final Identity.Role role;
    private Link current;
    private long segmentId;
    private @Nullable Link next;
    private long nextSegmentId;
    private final List<Link> replaced = new ArrayList<>();
    private boolean attached;
    private boolean greeted;
    private long helloDueAtMillis = Time.NEVER;

    public Channel(Transport transport, Identity.Role role, long segmentId, Ranges ranges) {
        this.transport = transport;
        this.role = role;
        this.segmentId = segmentId;
        this.current = transport.open(segmentId, role, ranges);
    }

    /** Starts a change of link, in place of any that is under way. */
    public void change(long toSegmentId, Ranges ranges) {
        if (next != null) {
            next.close();
        }
        nextSegmentId = toSegmentId;
        next = transport.open(toSegmentId, role, ranges);
    }

    /** Returns whether this starts a new conversation, which the caller opens with a report. */
    public boolean onAttached(Link link, long nowMillis) {
        if (link.equals(next)) {
            replaced.add(current);
            current = link;
            segmentId = nextSegmentId;
            next = null;
        } else if (!isCurrent(link)) {
            return false;
        }
        attached = true;
        greeted = false;
        helloDueAtMillis = nowMillis + HELLO_TIMEOUT_MILLIS;
        return true;
    }

    /** Returns whether this ends the conversation. */
    public boolean onDetached(Link link) {
        if (!isCurrent(link)) {
            return false;
        }
        attached = false;
        greeted = false;
        helloDueAtMillis = Time.NEVER;
        return true;
    }

    /** Notes a notice on the current link, and returns whether it is the connection's hello. */
    public boolean onNotice() {
        boolean hello = !greeted;
        greeted = true;
        helloDueAtMillis = Time.NEVER;
        replaced.forEach(Link::close);
        replaced.clear();
        return hello;
    }

    public void onTick(long nowMillis) {
        if (helloDueAtMillis <= nowMillis) {
            helloDueAtMillis = Time.NEVER;
            transport.unanswered(segmentId, role);
        }
    }

    /** Returns when {@link #onTick} must be called. */
    public long nextDeadlineMillis() {
        return helloDueAtMillis;
    }

    public boolean isCurrent(Link link) {
        return current.equals(link);
    }

    public boolean isAttached() {
        return attached;
    }

    public boolean isGreeted() {
        return greeted;
    }

    public void send(Report report) {
        if (attached) {
            current.send(report);
        }
    }

    /** Gives permits, but never to a broker that has not said hello: a stock dispatcher would use them. */
    public void permit(int messages) {
        if (greeted) {
            current.permit(messages);
        }
    }

    public void close() {
        replaced.forEach(Link::close);
        current.close();
        if (next != null) {
            next.close();
        }
        attached = false;
        greeted = false;
    }
}
