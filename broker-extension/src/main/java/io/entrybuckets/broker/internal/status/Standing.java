package io.entrybuckets.broker.internal.status;

import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * How far a subscription has come in one segment, at one moment.
 *
 * @param lanes the whole ring, in order
 * @param keys those that are behind their lanes or ahead of them. Their waits count from that moment
 */
public record Standing(List<RingMap.Piece<LaneState>> lanes, List<KeyProgress> keys, boolean sealed) {
    RingMap<LaneState> ring() {
        RingMap<LaneState> ring = new RingMap<>(lanes.get(0).value());
        lanes.forEach(lane -> ring.put(lane.range(), lane.value()));
        return ring;
    }

    public RingMap.Piece<LaneState> laneOf(int hash) {
        return lanes.stream()
                .filter(lane -> lane.range().contains(hash))
                .findAny()
                .orElseThrow();
    }

    /**
     * Returns the key behind that holds a key up, which is itself. In a sealed segment it may also be another with its
     * bucket hash, since a child's gate goes by that.
     */
    public Optional<KeyProgress> holding(int key) {
        return keys.stream()
                .filter(one -> one.isBehind() && (sealed ? one.hash() == KeyProgress.hashOf(key) : one.key() == key))
                .min(Comparator.comparing(one -> one.key() != key));
    }
}
