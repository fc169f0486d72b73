package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.Sweep;

/** What is left of a consumer's {@link Sweep}. Its limits keep the answer small, and the consumer's next sweep prompt. */
final class Sweeping {
    private static final long MAX_COST = 2 << 20;
    private static final int MAX_PAGES = 32;

    final Run run;
    final Offset to;
    long costLeft = MAX_COST;
    int pagesLeft = MAX_PAGES;

    Sweeping(Sweep sweep) {
        run = new Run(Sweep.RUN, sweep.ranges(), Mark.at(sweep.from()));
        to = sweep.to();
    }

    boolean isOver() {
        return costLeft <= 0 || pagesLeft == 0 || !run.next.isBefore(to);
    }
}
