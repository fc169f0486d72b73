package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.singly.PartOutlet;
import io.entrybuckets.broker.internal.lanes.singly.Parts;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.progress.DelayReport;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A segment with as many delayed entries as it may have. */
class DelayLimitTest extends EngineRig {
    private static final int LIMIT = 2_000_000;
    private static final Long NO_DELAY = 0L;
    private static final Long SOON = 1L << 10;
    private static final Long LATE = 1L << 40;

    private final List<Long> deliverAtMillis = new ArrayList<>();
    private final BitSet deleted = new BitSet();
    private List<Offset> fetching;

    @BeforeEach
    void honourDelays() {
        entriesPerRead = 1_000;
        dispatcher = load(SETTINGS.honouringDelays(true), null);
    }

    @Test
    void laneOfAMemberSaysWhyItWaitsAndGoesOnOnceThereIsRoom() {
        append(1, SOON);
        append(LIMIT, LATE);
        append(1, NO_DELAY);
        Consumer member = new Consumer(1, Ranges.ALL);
        runAll();
        assertThat(member.got).isEmpty();
        assertThat(reasons()).containsOnly(Reason.TOO_MANY_DELAYED);

        passAndRun(SOON);
        finish(member, 0);

        assertThat(member.got).containsExactly(0L, LIMIT + 1L);
        assertThat(reasons()).containsOnly(Reason.FLOWING);
    }

    @Test
    void soDoesThatOfAStockConsumer() {
        append(LIMIT + 1, LATE);
        append(1, NO_DELAY);
        StockConsumer stock = new StockConsumer(1);
        runAll();
        assertThat(stock.got).isEmpty();
        assertThat(reasons()).containsOnly(Reason.TOO_MANY_DELAYED);

        dispatcher.onFloorMoved(at(1), now);
        runAll();

        assertThat(stock.got).containsExactly(LIMIT + 1L);
        assertThat(reasons()).containsOnly(Reason.FLOWING);
    }

    @Test
    void laneThatGoesBackNeedsNoRoomForAnEntryThatIsOver() {
        append(1, NO_DELAY);
        append(1, LATE);
        append(1, SOON);
        append(1, NO_DELAY);
        Consumer first = new Consumer(1, Ranges.ALL);
        passAndRun(SOON);
        finish(first, 2);
        append(LIMIT - 1, LATE);
        runAll();

        dispatcher.leave(first.id, Cause.LEFT, now);
        Consumer second = new Consumer(2, Ranges.ALL);
        runAll();

        assertThat(second.got).containsExactly(0L, 3L);
    }

    @Test
    void memberThatTakesOverHasRoomForAnEntryBeforeAllTheOthers() {
        passAndRun(SOON);
        append(1, SOON);
        append(LIMIT, LATE);
        StockConsumer stock = new StockConsumer(1);
        runAll();
        assertThat(stock.got).containsExactly(0L);

        dispatcher.leave(1, Cause.LEFT, now);
        Consumer member = new Consumer(2, Ranges.ALL);
        runAll();

        assertThat(member.got).containsExactly(0L);
    }

    @Test
    void searchAfterALoadGoesOnThoughTheLanesHaveTakenAllTheRoom() {
        append(1, SOON);
        StockConsumer stock = reloadAndFillAheadOfTheSearch(LATE);
        passAndRun(SOON);

        assertThat(stock.got).containsExactly(0L);
    }

    @Test
    void longDelayThatTheSearchFindsHoldsUpNoShortOne() {
        append(1, LATE);
        append(1_000, SOON);
        StockConsumer stock = reloadAndFillAheadOfTheSearch(LATE);
        passAndRun(SOON);

        assertThat(stock.got).isEqualTo(LongStream.rangeClosed(1, 1_000).boxed().toList());
        assertThat(dispatcher.singles().delays.waiting()).isLessThanOrEqualTo(LIMIT);
    }

    @Test
    void entriesThatMadeRoomForTheSearchAreFoundAgain() {
        append(1_000, LATE);
        StockConsumer stock = reloadAndFillAheadOfTheSearch(2 * SOON);
        passAndRun(SOON);

        long kept = 1_000 + LIMIT - 2_000;
        dispatcher.onFloorMoved(at((int) kept), now);
        passAndRun(SOON);

        assertThat(stock.got)
                .isEqualTo(LongStream.range(kept, 1_000 + LIMIT).boxed().toList());
    }

    /** Returns the consumer whose lane has filled the table with new entries, while the search for the old ones could not read. */
    private StockConsumer reloadAndFillAheadOfTheSearch(Long deliverAt) {
        new StockConsumer(1);
        runAll();
        dispatcher.close(now);
        reading.clear();
        storingWatermarks = false;
        append(LIMIT, deliverAt);

        dispatcher = load(SETTINGS.honouringDelays(true), watermarkWrites.get(watermarkWrites.size() - 1));
        StockConsumer stock = new StockConsumer(2);
        runStorage();
        dispatcher.onFetchFailed(now);
        fetching = null;
        assertThat(dispatcher.singles().delays.waiting()).isEqualTo(LIMIT);
        return stock;
    }

    private void append(int entries, Long deliverAt) {
        for (int n = 0; n < entries; n++) {
            log.add(LOW.list().get(0));
            deliverAtMillis.add(deliverAt);
        }
        dispatcher.advance(now);
    }

    private void finish(Consumer member, int entry) {
        dispatcher.listDelayed(
                member.id, List.of(new DelayReport.Outcome(at(entry), DelayReport.Outcome.ACKNOWLEDGED)), null, now);
        passAndRun(0);
    }

    private void passAndRun(long millis) {
        pass(millis);
        runAll();
    }

    /** Lets storage answer the fetches too, and runs the rounds that the dispatcher wants at once. */
    private void runAll() {
        runStorage();
        while (fetching != null || dispatcher.nextDeadlineMillis() <= now + 1) {
            if (fetching == null) {
                pass(1);
            } else {
                List<LogEntry<String>> found = fetching.stream()
                        .map(start -> entry((int) start.entry()))
                        .toList();
                fetching = null;
                dispatcher.onFetched(found, now);
            }
            runStorage();
        }
    }

    private List<Reason> reasons() {
        return dispatcher.lanes(Integer.MAX_VALUE, now).stream()
                .map(lane -> lane.value().reason())
                .toList();
    }

    @Override
    LogEntry<String> entry(int number) {
        Traits traits = new Traits(Traits.Form.SINGLE, Traits.BY_STAMP, false, 0, deliverAtMillis.get(number), 0);
        return new LogEntry<>(at(number), log.get(number), 1, 1, ENTRY_BYTES, "", traits);
    }

    @Override
    public SingleEntries singleEntries() {
        return new Cursor();
    }

    private final class Cursor implements SingleEntries {
        @Override
        public void fetch(List<Offset> entries) {
            fetching = entries;
        }

        @Override
        public Stretch undeleted(Offset from, Offset to, int max) {
            int end = (int) Math.min(to.entry(), from.entry() + max);
            return new Stretch(
                    IntStream.range((int) from.entry(), end)
                            .filter(entry -> !deleted.get(entry))
                            .mapToObj(EngineRig::at)
                            .toList(),
                    at(end));
        }

        @Override
        public boolean isDeleted(Offset entry) {
            return deleted.get((int) entry.entry());
        }

        @Override
        public void delete(List<Offset> entries) {
            entries.forEach(entry -> deleted.set((int) entry.entry()));
        }

        @Override
        public boolean isPartlyDeleted(Offset entry) {
            return false;
        }

        @Override
        public Known known(Offset entry, int size) {
            return null;
        }
    }

    /** It owns the whole ring, and acknowledges nothing. */
    private final class StockConsumer implements PartOutlet<String> {
        final List<Long> got = new ArrayList<>();
        private final Parts parts = dispatcher.singles().parts;

        StockConsumer(long id) {
            dispatcher.join(id, this, now);
            dispatcher.own(id, Slices.ALL, 0, now);
            dispatcher.advance(now);
        }

        @Override
        public boolean hasRoom() {
            return true;
        }

        @Override
        public void take(LogEntry<String> entry, long slices, long nowMillis) {
            parts.add(parts.open(entry), PartId.WHOLE, null, slices);
            got.add(entry.start().entry());
        }

        @Override
        public void takeOwed(LogEntry<String> entry, long slices, long nowMillis) {
            throw new AssertionError("Nothing was refused");
        }

        @Override
        public void takeDue(LogEntry<String> entry, int slice, long nowMillis) {
            parts.addDue(parts.open(entry), slice);
            got.add(entry.start().entry());
        }

        @Override
        public long amidChunks(long nowMillis) {
            return 0;
        }

        @Override
        public boolean flush() {
            return false;
        }
    }
}
