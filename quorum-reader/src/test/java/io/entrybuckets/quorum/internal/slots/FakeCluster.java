package io.entrybuckets.quorum.internal.slots;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;

/** A topic with one subscription. As in Pulsar, its segments are read and acknowledged apart. */
final class FakeCluster {
    final List<List<Note>> segments = new ArrayList<>();
    private final int[] acknowledged;

    /** For each segment, the number of notes that must be acknowledged before the rest is delivered. */
    private final int[] splitAt;

    private int[] cursors;
    private int[] startedAt;
    private Origin origin;
    int passes;

    /** What the look that is under way has yet to read, or null. */
    private Queue<Note> unlooked;

    private record Id(int segment, int notes) {}

    FakeCluster(int segmentCount) {
        IntStream.range(0, segmentCount).forEach(any -> segments.add(new ArrayList<>()));
        acknowledged = new int[segmentCount];
        splitAt = new int[segmentCount];
    }

    /** What is stored from now on is in a child of the segment. */
    void split(int segment) {
        splitAt[segment] = segments.get(segment).size();
    }

    void store(Note note) {
        segments.get(note.slot().index() % segments.size()).add(note);
    }

    Connection connect(Origin newOrigin) {
        origin = newOrigin;
        passes++;
        unlooked = null;
        redeliver();
        return new Connection() {
            @Override
            public void acknowledge(Object id) {
                Id upTo = (Id) id;
                acknowledged[upTo.segment()] = Math.max(acknowledged[upTo.segment()], upTo.notes());
            }

            @Override
            public void look() {
                unlooked = new ArrayDeque<>();
                for (int segment = 0; segment < segments.size(); segment++) {
                    List<Note> notes = segments.get(segment);
                    unlooked.addAll(
                            notes.subList(cursors[segment] == startedAt[segment] ? 0 : cursors[segment], notes.size()));
                }
            }

            @Override
            public void close() {
                origin = null;
            }
        };
    }

    /** What a dropped connection does. */
    void redeliver() {
        cursors = acknowledged.clone();
        startedAt = acknowledged.clone();
    }

    /** Gives the merge one message if it has room, from a segment or else from the next one that has any. */
    boolean deliver(SlotMerge<FakeCluster> merge, int preferredSegment) {
        for (int i = 0; i < segments.size() && origin != null && merge.hasRoom(origin); i++) {
            int segment = (preferredSegment + i) % segments.size();
            int end = acknowledged[segment] < splitAt[segment]
                    ? splitAt[segment]
                    : segments.get(segment).size();
            if (cursors[segment] < end) {
                Note note = segments.get(segment).get(cursors[segment]++);
                merge.accept(
                        origin,
                        new CopyBatch(
                                segment,
                                List.of(note.copy()),
                                new Id(segment, cursors[segment]),
                                note.text().equals("keep")));
                return true;
            }
        }
        return false;
    }

    /** Takes a look one message further. A cluster for which this is not called is one that does not answer. */
    boolean answerLook(SlotMerge<FakeCluster> merge) {
        if (unlooked == null || origin == null || !merge.hasRoom(origin)) {
            return false;
        } else if (unlooked.isEmpty()) {
            unlooked = null;
            merge.looked(origin, true);
        } else {
            merge.found(origin, List.of(unlooked.remove().copy()));
        }
        return true;
    }

    List<Note> acknowledgedNotes() {
        return IntStream.range(0, segments.size())
                .mapToObj(segment -> segments.get(segment).subList(0, acknowledged[segment]))
                .flatMap(List::stream)
                .toList();
    }

    int backlog() {
        return segments.stream().mapToInt(List::size).sum()
                - IntStream.of(acknowledged).sum();
    }
}
