package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import java.util.ArrayDeque;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The one queue between the network and the application, for all segments.
 *
 * <p>Entries take a ticket as they arrive and are handed over in that order. So "acknowledge everything up to this
 * message" pops a prefix, and costs the same with one segment or many.
 */
final class Inbox<M> {
    /** An application that has this many entries unacknowledged is not acknowledging at all. */
    static final int MAX_UNACKNOWLEDGED_ENTRIES = 1_000_000;

    private final ArrayDeque<Delivery<M>> prefetched = new ArrayDeque<>();

    /** Entries that the application has begun. The last may still be the first of {@link #prefetched}. */
    private final ArrayDeque<Delivery<M>> unacknowledged = new ArrayDeque<>();

    final LoadMeter meter = new LoadMeter();

    private long tickets;
    private long prefetchedMessages;

    void add(SegmentSession<M> session, RunProgress run, Batch<M> batch, long nowMillis) {
        run.prefetched++;
        prefetchedMessages += batch.size();
        prefetched.add(new Delivery<>(++tickets, session, run, batch));
        if (prefetched.size() == 1) {
            skipSpent(nowMillis);
        }
    }

    /** Returns the next message for the application, or null. */
    @Nullable
    M poll(long nowMillis) {
        Delivery<M> head = prefetched.peek();
        while (head != null && !head.session.checkLease(nowMillis)) {
            head = prefetched.peek();
        }
        if (head == null) {
            meter.onWaiting(nowMillis);
            return null;
        }
        if (!head.isStarted()) {
            unacknowledged.add(head);
        }
        M message = head.take();
        if (meter.onHanded(nowMillis)) {
            meter.sample(head.session.segmentId, head.hashOfLastHanded());
        }
        skipSpent(nowMillis);
        return message;
    }

    /** Returns how many messages wait, counting those of other owners in entries that have not been opened. */
    long estimateReady() {
        Delivery<M> head = prefetched.peek();
        return head == null ? 0 : prefetchedMessages - head.size + head.remaining();
    }

    boolean isOverfull() {
        return unacknowledged.size() >= MAX_UNACKNOWLEDGED_ENTRIES;
    }

    void acknowledge(long ticket, int index, long nowMillis) {
        for (Delivery<M> oldest = unacknowledged.peek(); oldest != null; oldest = unacknowledged.peek()) {
            if (oldest.ticket <= ticket) {
                oldest.acknowledge(oldest.ticket == ticket ? index : Integer.MAX_VALUE);
                oldest.session.onProgress(nowMillis);
            }
            if (!oldest.isDone()) {
                return;
            }
            unacknowledged.remove().recordAcked();
            oldest.session.onProgress(nowMillis);
        }
    }

    /** Brings the runs up to date with the entries that are partly handed over or partly acknowledged. */
    void recordProgress() {
        if (!prefetched.isEmpty() && prefetched.peek().isStarted()) {
            prefetched.peek().recordHanded();
        }
        if (!unacknowledged.isEmpty()) {
            unacknowledged.peek().recordAcked();
        }
    }

    /** Whether the application has an unacknowledged message of a segment that may be in a range. */
    boolean holds(SegmentSession<M> session, HashRange range) {
        for (Delivery<M> delivery : unacknowledged) {
            if (delivery.session.equals(session)
                    && delivery.holdsMessages()
                    && delivery.stamp.start() <= range.end()
                    && range.start() <= delivery.stamp.end()) {
                return true;
            }
        }
        return false;
    }

    /** Returns, by segment, the buckets in which the application has an unacknowledged message. */
    SortedMap<Long, Ranges> unacknowledgedBuckets(Layout layout) {
        SortedMap<Long, Ranges> buckets = new TreeMap<>();
        for (Delivery<M> delivery : unacknowledged) {
            Layout.Segment segment = layout.segments().get(delivery.session.segmentId);
            if (segment != null && delivery.holdsMessages()) {
                int start = segment.bucketAt(delivery.stamp.start()).start();
                buckets.merge(
                        segment.id(),
                        Ranges.of(start, segment.bucketAt(delivery.stamp.end()).end()),
                        Ranges::union);
            }
        }
        return buckets;
    }

    /** Drops what a segment has prefetched. Its runs must have been stopped. */
    void drop(SegmentSession<M> session, long nowMillis) {
        prefetched.removeIf(delivery -> {
            if (delivery.session.equals(session)) {
                retire(delivery);
                return true;
            }
            return false;
        });
        releaseDone(nowMillis);
        skipSpent(nowMillis);
    }

    /** Moves on until the first entry has a message to hand over. Must follow every change to a run's ranges. */
    void skipSpent(long nowMillis) {
        for (Delivery<M> head = prefetched.peek(); head != null && !head.hasNext(); head = prefetched.peek()) {
            prefetched.remove().recordHanded();
            if (!head.isStarted()) {
                // It had nothing for us, yet its run has passed it only once all before it is acknowledged.
                unacknowledged.add(head);
            }
            retire(head);
            releaseDone(nowMillis);
            head.session.onConsumed(nowMillis);
        }
    }

    /** Lets go of the oldest entries if they wait for no acknowledgement. No entry has ticket 0. */
    private void releaseDone(long nowMillis) {
        acknowledge(0, 0, nowMillis);
    }

    private void retire(Delivery<M> delivery) {
        delivery.close();
        delivery.run.prefetched--;
        prefetchedMessages -= delivery.size;
        delivery.session.giveBack(delivery.size, delivery.cost);
    }
}
