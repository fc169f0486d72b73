package io.entrybuckets.controller.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ElectionTest implements Election.Host<String> {
    private static final long STORED_TERM = 6;

    private final Harness group = new Harness(anchoredAt(0));
    private final Election<String> election = new Election<>(0, this);
    private final List<String> greeted = new ArrayList<>();
    private final List<Long> termWrites = new ArrayList<>();

    @Test
    void everyConnectionIsGreetedOnceBeforeThereIsACoordinator() {
        report("first", 1);
        report("first", 1);
        report("second", 1);

        assertThat(greeted).containsExactly("first", "second");
        assertThat(termWrites).isEmpty();
    }

    @Test
    void nobodyIsAssignedAnythingUntilTheNextTermIsStored() {
        election.onLayout(anchoredAt(0), 0);
        report("a", 1);
        report("b", 2);
        election.onClosed("a", 1, 0);
        assertThat(termWrites).containsExactly(STORED_TERM + 1);
        assertThat(group.sent).isEmpty();

        election.onTermStored(STORED_TERM + 1, true, 0);

        assertThat(group.sent).containsOnlyKeys(2L);
        assertThat(group.sent.get(2L).epoch().term()).isEqualTo(STORED_TERM + 1);
    }

    @Test
    void aTermThatWasNotStoredIsWrittenAgainAfterAPause() {
        election.onLayout(anchoredAt(0), 0);
        report("a", 1);
        election.onTermStored(STORED_TERM + 1, false, 0);
        report("b", 2);
        assertThat(termWrites).hasSize(1);

        election.onTick(election.nextDeadlineMillis());

        assertThat(termWrites).hasSize(2);
        assertThat(election.nextDeadlineMillis()).isEqualTo(Time.NEVER);
    }

    @Test
    void aSegmentThatIsNoLongerTheAnchorStartsNoCoordinator() {
        election.onLayout(anchoredAt(0), 0);
        report("a", 1);
        election.onLayout(anchoredAt(1), 0);
        election.onTermStored(STORED_TERM + 1, true, 0);

        assertThat(election.coordinator()).isEmpty();
    }

    @Test
    void theEndOfAReplacedConnectionLeavesItsMemberInTheGroup() {
        report("old", 1);
        report("new", 1);
        election.onClosed("old", 1, 0);

        assertThat(election.connectionOf(1)).contains("new");
    }

    private void report(String connection, long memberId) {
        election.onReport(connection, memberId, new GroupReport(Assignment.NONE, Set.of(), Set.of()), 0);
    }

    private static Layout anchoredAt(long id) {
        return Layout.of(id, List.of(new Layout.Segment(id, HashRange.ALL, false, List.of(), List.of(HashRange.ALL))));
    }

    @Override
    public void greet(String connection, Assignment hello) {
        greeted.add(connection);
    }

    @Override
    public long storedTerm() {
        return STORED_TERM;
    }

    @Override
    public void storeTerm(long term) {
        termWrites.add(term);
    }

    @Override
    public SubscriptionCoordinator elect(long term, Layout layout, long nowMillis) {
        return new SubscriptionCoordinator(Harness.SETTINGS, layout.anchor(), term, layout, group, nowMillis);
    }
}
