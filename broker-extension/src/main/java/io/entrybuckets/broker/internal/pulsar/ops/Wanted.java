package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a {@link BlockerSearch} looks for. It is shown the messages in order. */
sealed interface Wanted {
    Offset start();

    /** Whether an entry with this stamp, which ends at that point, may hold a wanted message. */
    boolean mayBeIn(HashRange stamp, Offset entryEnd);

    /** Whether an entry that may hold one, and cannot be opened, ends the search. */
    boolean stopsAt(Offset entryEnd);

    Optional<Blocker> take(OpenedEntry.Message message);

    /** The message at a place. */
    record At(Offset start) implements Wanted {
        @Override
        public boolean mayBeIn(HashRange stamp, Offset entryEnd) {
            return true;
        }

        @Override
        public boolean stopsAt(Offset entryEnd) {
            return true;
        }

        @Override
        public Optional<Blocker> take(OpenedEntry.Message message) {
            return Optional.of(message.shown())
                    .filter(shown -> !shown.position().isBefore(start));
        }
    }

    /** The oldest unacknowledged message of some lanes. One of a key that is behind or ahead is not theirs. */
    record OfLanes(List<RingMap.Piece<LaneState>> lanes, Map<Integer, KeyProgress> keys) implements Wanted {
        @Override
        public Offset start() {
            return lanes.stream()
                    .map(lane -> lane.value().watermark())
                    .reduce(Offset::min)
                    .orElseThrow();
        }

        @Override
        public boolean mayBeIn(HashRange stamp, Offset entryEnd) {
            return lanes.stream()
                    .anyMatch(lane -> lane.value().watermark().isBefore(entryEnd)
                            && Ranges.of(lane.range()).overlaps(stamp.start(), stamp.end()));
        }

        @Override
        public boolean stopsAt(Offset entryEnd) {
            return true;
        }

        @Override
        public Optional<Blocker> take(OpenedEntry.Message message) {
            Blocker shown = message.shown();
            boolean unacknowledged = lanes.stream()
                    .anyMatch(lane -> lane.range().contains(shown.hash())
                            && !shown.position().isBefore(lane.value().watermark()));
            return unacknowledged && isTheLanes(message) ? Optional.of(shown) : Optional.empty();
        }

        private boolean isTheLanes(OpenedEntry.Message message) {
            KeyProgress key = keys.get(message.key());
            if (key == null) {
                return true;
            }
            Offset position = message.shown().position();
            Mark from = key.from();
            return !position.isBefore(key.done())
                    && (from == null || position.isBefore(message.isEarlyChunk() ? from.resume() : from.passed()));
        }
    }

    /** The message that a key behind waits at. A chunked one has the place of its last chunk, and shows its first. */
    final class OfKey implements Wanted {
        private final KeyProgress key;
        private final Mark from;

        /** By producer, since each sends one chunked message at a time. */
        private final Map<String, Blocker> firstChunks = new HashMap<>();

        OfKey(KeyProgress key) {
            this.key = key;
            from = requireNonNull(key.from());
        }

        @Override
        public Offset start() {
            return from.resume();
        }

        @Override
        public boolean mayBeIn(HashRange stamp, Offset entryEnd) {
            return stamp.contains(key.hash());
        }

        @Override
        public boolean stopsAt(Offset entryEnd) {
            return from.isBefore(entryEnd);
        }

        @Override
        public Optional<Blocker> take(OpenedEntry.Message message) {
            Blocker shown = message.shown();
            if (message.key() != key.key()) {
                return Optional.empty();
            } else if (message.chunk() == 0) {
                firstChunks.put(shown.producer(), shown);
            }
            return message.isEarlyChunk() || shown.position().isBefore(from.passed())
                    ? Optional.empty()
                    : Optional.of(
                            firstChunks.getOrDefault(shown.producer(), shown).at(shown.position()));
        }
    }
}
