package io.entrybuckets.controller.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.Load;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;

/** Chooses which slices of a lagging member's load to hand to a member with room. */
final class SliceChoice {
    /** A move must cut the time that the work takes to this share or less. */
    private static final double MAX_TIME_AFTER = 0.9;

    /** Giving everything away only trades one member for the other, so it needs a clearly faster one. */
    private static final double GIVING_ALL_PENALTY = 1.25;

    /** A cut inside a bucket sends its entries to both owners, so a bucket's edge wins a close call. */
    private static final double CUT_PENALTY = 1.05;

    /** A choice, and how long the giver's present work would then take, as a share of how long it takes now. */
    private record Option(List<Load.Slice> given, double time) {}

    private SliceChoice() {}

    /**
     * Returns the choices that are a clear gain, the best first: slices from either end, which keeps ranges in one
     * piece, or all but the hottest, which leaves a hot key alone.
     *
     * @param spare the messages per second that the taker has room for
     */
    static List<List<Load.Slice>> ranked(Layout layout, List<Load.Slice> slices, double spare) {
        // The giver never waits, so its rate is its capacity.
        double total = rate(slices);
        if (total <= 0 || spare <= 0) {
            return List.of();
        }
        List<Option> options = new ArrayList<>();
        BiConsumer<List<Load.Slice>, Double> offer = (given, penalty) ->
                options.add(new Option(given, penalty * Math.max(rate(given) / spare, 1 - rate(given) / total)));
        for (int cut = 1; cut < slices.size(); cut++) {
            Load.Slice after = slices.get(cut);
            int start = after.range().start();
            boolean atEdge = requireNonNull(layout.segments().get(after.segmentId()))
                            .bucketAt(start)
                            .start()
                    == start;
            offer.accept(slices.subList(0, cut), atEdge ? 1 : CUT_PENALTY);
            offer.accept(slices.subList(cut, slices.size()), atEdge ? 1 : CUT_PENALTY);
        }
        List<Load.Slice> allButHottest = new ArrayList<>(slices);
        allButHottest.remove(Collections.max(slices, Comparator.comparingDouble(Load.Slice::messagesPerSecond)));
        offer.accept(allButHottest, CUT_PENALTY * CUT_PENALTY);
        if (slices.size() == 1) {
            offer.accept(slices, GIVING_ALL_PENALTY);
        }
        return options.stream()
                .filter(option -> option.time() <= MAX_TIME_AFTER)
                .sorted(Comparator.comparingDouble(Option::time))
                .map(Option::given)
                .toList();
    }

    private static double rate(List<Load.Slice> slices) {
        return slices.stream().mapToDouble(Load.Slice::messagesPerSecond).sum();
    }
}
