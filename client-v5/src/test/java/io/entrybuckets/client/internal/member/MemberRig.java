package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.KeyNotice;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;

/** A real membership, before a scripted dispatcher that gives it the whole of one segment. */
public abstract class MemberRig implements Transport {
    static final int LEASE_MILLIS = 5_000;
    private static final long RUN = 7;
    protected static final int KEY = 100;
    protected static final int OTHER_KEY = 200;

    public record Taken(Delivery<Taken> delivery, int index, int hash, long entry, int failures, Batch<Taken> batch) {
        Handed<Taken> handed() {
            return new Handed<>(this, batch, index, delivery);
        }
    }

    protected final Inbox<Taken> inbox = new Inbox<>();
    private final Link control = new FakeLink();
    private final Link data = new FakeLink();
    protected Membership<Taken> membership;
    protected SegmentReport reported;

    /** How many more keys the dispatcher lets the member list. */
    int room = 1_000;

    private int entries;
    private int sent;
    private long notices;
    protected long now;
    boolean outOfMemory;

    @BeforeEach
    void join() {
        membership =
                new Membership<>(new MemberSettings(0, 1 << 20, false, true, 0, 0), Layout.classic(1), inbox, this);
        membership.onAttached(0, control, now);
        var all = new Assignment(new Epoch(0, 1, 1), new TreeMap<>(Map.of(0L, Ranges.ALL)), 1, LEASE_MILLIS);
        membership.onNotice(0, control, all, now);
        membership.onAttached(0, data, now);
        tell(Ranges.ALL, Ranges.NONE);
        membership.onTold(membership.nextChange(), now);
    }

    /** Sends a notice with a fresh lease. */
    protected void tell(Ranges held, Ranges revoking) {
        tell(held, revoking, null);
    }

    void tell(Ranges held, Ranges revoking, Offset swept) {
        Offset start = Offset.before(1, 0);
        Offset end = Offset.before(1, entries);
        var holdings = new Holdings(
                List.of(new Holdings.Tenure(held, RUN)), RUN + 1, revoking, Ranges.NONE, List.of(), 0, List.of(), 0);
        Ranges flowing = held.minus(revoking);
        List<RunState> runs = flowing.isEmpty()
                ? List.of()
                : List.of(new RunState(RUN, flowing, Mark.at(start), Mark.at(start), end));
        var notice = new SegmentNotice(
                1,
                ++notices,
                sent,
                now + LEASE_MILLIS,
                LEASE_MILLIS,
                holdings,
                runs,
                Ranges.NONE,
                false,
                1,
                end,
                new KeyNotice(reported.keys().revision(), room, List.of(), swept, 0, false, null, Ranges.NONE));
        membership.onNotice(0, data, notice, now);
    }

    protected void send(int hash, int messages) {
        membership.onEntry(0, data, RUN, sent++, new FakeBatch(Offset.before(1, entries++), null, hash, messages), now);
    }

    /** Sends a batch of so many messages that cannot be decrypted. */
    void sendEncrypted(int hash, int messages) {
        FakeBatch batch = new FakeBatch(Offset.before(1, entries++), null, hash, 1);
        batch.permits = messages;
        membership.onEntry(0, data, RUN, sent++, batch, now);
    }

    /** Has the member leave out some messages of an entry that is about to be sent. */
    void omit(long entry, int... indexes) {
        BitSet bits = new BitSet();
        IntStream.of(indexes).forEach(bits::set);
        membership.onNotice(0, data, new Omission(Offset.before(1, entry), bits), now);
    }

    /** Sends an entry of one message again, for a sweep. */
    void sendAgain(long entry, int hash) {
        membership.onEntry(0, data, Sweep.RUN, sent++, new FakeBatch(Offset.before(1, entry), null, hash, 1), now);
    }

    /** Lets time pass, with the lease renewed, and the member report what it has to. */
    protected void pass(long millis) {
        now += millis;
        tell(Ranges.ALL, Ranges.NONE);
        membership.onTick(now);
    }

    /** Lets a second pass, and returns the share of it in which the application counts as busy. */
    protected float busyForASecond() {
        inbox.meter.startPeriod(now);
        pass(1_000);
        return inbox.meter
                .measure(Layout.classic(1), Assignment.NONE, 0, 0, now)
                .busy();
    }

    /** Sends one of the two chunks of a message. */
    void sendChunk(int hash, int index) {
        Offset start = Offset.before(1, entries++);
        Chunk<Taken> chunk = new Chunk<>(
                new Empty<>(start, new HashRange(hash, hash), 1, 1),
                "large",
                index,
                2,
                ByteBuffer.allocate(1),
                0,
                (first, pieces) -> new FakeBatch(start, first, hash, 1));
        membership.onChunk(0, data, RUN, sent++, chunk, now);
    }

    void retry(Taken message) {
        inbox.retry(
                message.handed(),
                new Failure(message.failures + 1, now + 1_000, false, new KeyProgress.Note("", "")),
                now);
    }

    Standing standingOf(Taken message) {
        return message.handed().standing(now);
    }

    private final class FakeBatch implements Batch<Taken> {
        private final Offset start;
        private final Offset firstChunk;
        private final int hash;
        private final int size;
        private int permits;

        FakeBatch(Offset start, Offset firstChunk, int hash, int size) {
            this.start = start;
            this.firstChunk = firstChunk;
            this.hash = hash;
            this.size = size;
            permits = size;
        }

        @Override
        public Offset start() {
            return start;
        }

        @Override
        public Offset firstChunk() {
            return firstChunk;
        }

        @Override
        public HashRange stamp() {
            return new HashRange(KeyProgress.hashOf(hash), KeyProgress.hashOf(hash));
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public int permits() {
            return permits;
        }

        @Override
        public long cost() {
            return size;
        }

        @Override
        public int hash(int index) {
            return hash;
        }

        @Override
        public Taken message(int index, Delivery<Taken> delivery, int failures) {
            if (outOfMemory) {
                throw new OutOfMemoryError("as the test has it");
            }
            return new Taken(delivery, index, hash, start.entry(), failures, this);
        }
    }

    private final class FakeLink implements Link {
        @Override
        public void send(Report report) {
            if (report instanceof SegmentReport segment) {
                reported = segment;
            }
        }

        @Override
        public void permit(int messages) {}

        @Override
        public void close() {}
    }

    @Override
    public Link open(long segmentId, Identity.Role role, Ranges ranges) {
        return role == Identity.Role.CONTROL ? control : data;
    }

    @Override
    public long nowMillis() {
        return now;
    }

    @Override
    public void wakeAt(long millis) {}

    @Override
    public void refreshLayout() {}

    @Override
    public void joined() {}

    @Override
    public void unanswered(long segmentId, Identity.Role role) {}

    @Override
    public void warn(long segmentId, String what) {}

    @Override
    public void fail(long segmentId, String why) {
        throw new AssertionError(why);
    }
}
