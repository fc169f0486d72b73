package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.Retry;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The hashes of one segment that wait behind a failed message: those that the dispatcher has taken, and those asked. */
final class RetryRequests {
    private final SortedMap<Integer, Retry> asked = new TreeMap<>();
    private List<Attempt> taken = List.of();
    private int inSegment;

    boolean hasRoomFor(int hash) {
        return inSegment + asked.size() < Attempt.MAX_PER_SEGMENT
                || asked.containsKey(hash)
                || taken.stream().anyMatch(attempt -> attempt.hash() == hash);
    }

    void ask(Retry retry) {
        asked.put(retry.attempt().hash(), retry);
    }

    List<Retry> unanswered() {
        return List.copyOf(asked.values());
    }

    /** Returns the hashes that a run must not flow in, since it was started before the dispatcher heard of them. */
    Ranges unansweredRanges() {
        return asked.values().stream().map(retry -> retry.attempt().ranges()).reduce(Ranges.NONE, Ranges::union);
    }

    Ranges ranges() {
        return taken.stream().map(Attempt::ranges).reduce(unansweredRanges(), Ranges::union);
    }

    void onNotice(Holdings holdings, Ranges lost) {
        taken = holdings.attempts();
        inSegment = holdings.attemptsInSegment();
        asked.values()
                .removeIf(retry -> taken.contains(retry.attempt())
                        || lost.contains(retry.attempt().hash()));
    }

    /** Returns how often the application has failed on a message. */
    int failuresOf(Offset entry, int index) {
        for (int i = 0; i < taken.size(); i++) {
            Offset failed = taken.get(i).message();
            if (failed.index() == index && failed.entry() == entry.entry() && failed.ledger() == entry.ledger()) {
                return taken.get(i).count();
            }
        }
        return 0;
    }
}
