package io.entrybuckets.controller.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Layout.Segment;
import io.entrybuckets.proto.internal.Ranges;
import java.util.Map;
import java.util.SortedMap;

/** What each member holds at one moment, by member id and segment id. */
record Group(Map<Long, SortedMap<Long, Ranges>> holdings) {
    SortedMap<Long, Ranges> of(long member) {
        return holdings.get(member);
    }

    Ranges of(long member, long segment) {
        return holdings.containsKey(member) ? of(member).getOrDefault(segment, Ranges.NONE) : Ranges.NONE;
    }

    long ownersOf(long segment) {
        return holdings.values().stream()
                .filter(held -> held.containsKey(segment))
                .count();
    }

    /** Returns the share of all keys that has another owner than before. */
    double movedSince(Group before, Layout layout) {
        double moved = 0;
        for (long member : holdings.keySet()) {
            for (Segment segment : layout.segments().values()) {
                Ranges gained = of(member, segment.id()).minus(before.of(member, segment.id()));
                moved += (double) gained.width() * segment.keys().width();
            }
        }
        return moved / Layouts.RING / Layouts.RING;
    }

    void assertEveryHashHasOneOwner(Layout layout) {
        for (Map<Long, Ranges> held : holdings.values()) {
            assertThat(layout.segments().keySet().containsAll(held.keySet())).isTrue();
            assertThat(held.containsValue(Ranges.NONE)).isFalse();
        }
        for (long segment : layout.segments().keySet()) {
            Ranges union = Ranges.NONE;
            int width = 0;
            for (long member : holdings.keySet()) {
                union = union.union(of(member, segment));
                width += of(member, segment).width();
            }
            assertThat(union).as("covered in segment %d", segment).isEqualTo(Ranges.ALL);
            assertThat(width).as("hashes given out in segment %d", segment).isEqualTo(Layouts.RING);
        }
    }
}
