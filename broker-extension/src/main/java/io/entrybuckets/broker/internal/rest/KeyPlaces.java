package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.RawHash;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the segments that may hold a key's messages. */
final class KeyPlaces {
    /** A segment, and for one of several partitions, the hashing schemes by which a producer sends the key there. */
    record Place(Layout.Segment segment, @Nullable String routedBy) {}

    private KeyPlaces() {}

    /** Returns all 32 bits of the hash of a request's key, as a dispatcher routes it. */
    static int keyIn(Request request) {
        int raw = RawHash.of(request.required("key"));
        return (raw & ~HashRange.MAX_HASH) | KeyHash.routed(raw & HashRange.MAX_HASH);
    }

    /** Returns the one segment that the request names, or else those of its key, ancestors first. */
    static List<Place> of(TopicLayout topic, Request request) {
        String key = request.required("key");
        return request.parameter("segment")
                .map(id -> List.of(new Place(SegmentLog.named(topic, id).segment(), null)))
                .orElseGet(() -> of(topic.layout(), key));
    }

    static List<Place> of(Layout layout, String key) {
        // Which partition a key goes to is up to its producer. All Pulsar's clients have these two schemes.
        Map<Long, String> schemes = new HashMap<>();
        if (layout.partitions() > 1) {
            schemes.put((key.hashCode() & Integer.MAX_VALUE) % layout.partitions(), "JavaStringHash");
            schemes.merge(
                    (RawHash.of(key) & Integer.MAX_VALUE) % layout.partitions(),
                    "Murmur3_32Hash",
                    (first, second) -> first + " or " + second);
        }
        return layout.segments().values().stream()
                .filter(segment -> segment.id() < layout.partitions()
                        ? schemes.isEmpty() || schemes.containsKey(segment.id())
                        : segment.keys().contains(RawHash.amongSegments(key)))
                .map(segment -> new Place(segment, schemes.get(segment.id())))
                .toList();
    }
}
