package io.entrybuckets.quorum.internal.slots;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A topic with one subscription. As in Pulsar, its segments are read apart, and an id acknowledges them all. */
final class FakeCluster {
    final List<List<Note>> segments = new ArrayList<>();
    private final int[] acknowledged;
    private int[] cursors;
    private Origin origin;
    int passes;

    FakeCluster(int segmentCount) {
        IntStream.range(0, segmentCount).forEach(any -> segments.add(new ArrayList<>()));
        acknowledged = new int[segmentCount];
    }

    void store(Note note) {
        segments.get(note.slot().index() % segments.size()).add(note);
    }

    Connection connect(Origin newOrigin) {
        origin = newOrigin;
        passes++;
        redeliver();
        return new Connection() {
            @Override
            public void acknowledge(Object id) {
                Arrays.setAll(acknowledged, segment -> Math.max(acknowledged[segment], ((int[]) id)[segment]));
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
    }

    /** Gives the merge one message if it has room, from a segment or else from the next one that has any. */
    boolean deliver(SlotMerge<FakeCluster> merge, int preferredSegment) {
        for (int i = 0; i < segments.size() && origin != null && merge.hasRoom(origin); i++) {
            int segment = (preferredSegment + i) % segments.size();
            if (cursors[segment] < segments.get(segment).size()) {
                Note note = segments.get(segment).get(cursors[segment]++);
                merge.accept(
                        origin,
                        new Batch(
                                List.of(note.copy()),
                                cursors.clone(),
                                note.text().equals("keep")));
                return true;
            }
        }
        return false;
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
