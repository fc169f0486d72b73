package io.entrybuckets.client.internal.member.channel;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** When each segment next needs its member's attention, so that a tick visits only those that are due. */
public final class Alarms {
    private record Alarm(long atMillis, long segmentId) {}

    private final Transport transport;
    private final NavigableSet<Alarm> byTime =
            new TreeSet<>(Comparator.comparingLong(Alarm::atMillis).thenComparingLong(Alarm::segmentId));
    private final Map<Long, Alarm> bySegment = new HashMap<>();

    public Alarms(Transport transport) {
        this.transport = transport;
    }

    /** Has a segment visited no later than this. */
    public void set(long segmentId, long atMillis) {
        Alarm present = bySegment.get(segmentId);
        if (atMillis < (present == null ? Time.NEVER : present.atMillis())) {
            if (present != null) {
                byTime.remove(present);
            }
            Alarm alarm = new Alarm(atMillis, segmentId);
            bySegment.put(segmentId, alarm);
            byTime.add(alarm);
            transport.wakeAt(atMillis);
        }
    }

    public long nextMillis() {
        return byTime.isEmpty() ? Time.NEVER : byTime.first().atMillis();
    }

    /** Returns the segments that are due, and clears their alarms. */
    public List<Long> takeDue(long nowMillis) {
        List<Long> due = new ArrayList<>();
        while (nextMillis() <= nowMillis) {
            long segmentId = requireNonNull(byTime.pollFirst()).segmentId();
            bySegment.remove(segmentId);
            due.add(segmentId);
        }
        return due;
    }
}
