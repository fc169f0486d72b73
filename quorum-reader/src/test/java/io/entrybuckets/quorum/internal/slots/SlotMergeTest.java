package io.entrybuckets.quorum.internal.slots;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumEvent.Divergence;
import io.entrybuckets.quorum.QuorumEvent.Gap;
import io.entrybuckets.quorum.QuorumEvent.Missed;
import io.entrybuckets.quorum.QuorumEvent.Stall;
import io.entrybuckets.quorum.QuorumEvent.Unchecked;
import io.entrybuckets.quorum.QuorumEvent.Unconfirmed;
import io.entrybuckets.quorum.WriterSlot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SlotMergeTest {
    private static final long MEMORY_BYTES = 60_000;
    private static final long NOTE_BYTES = 500;
    private static final long STALL_MILLIS = 1_000;
    private static final long GIVE_UP_MILLIS = 10_000;
    private static final long MINUTE_MILLIS = 60_000;
    private static final long HOUR_MILLIS = 3_600_000;
    private static final WriterSlot SLOT = new WriterSlot("writer", 1, 0);
    private static final Set<String> A = Set.of("a");
    private static final Set<String> AB = Set.of("a", "b");

    private final Map<String, FakeCluster> clusters = new TreeMap<>();
    private final List<QuorumEvent<?>> events = new ArrayList<>();
    private SlotMerge<FakeCluster> merge;
    private Optional<Long> giveUpMillis = Optional.of(GIVE_UP_MILLIS);
    private long mostHeldBytes;

    /** The clusters that can be read to their end. The others are silent. */
    private String answering = "";

    @BeforeEach
    void startWithTwoOfThree() {
        start(Optional.of(Map.of()), 2, "abc");
    }

    private void start(Optional<Map<WriterSlot, Long>> from, int threshold, String names) {
        merge = new SlotMerge<>(
                Limits.of(MEMORY_BYTES, STALL_MILLIS, giveUpMillis),
                from,
                (origin, cluster) -> cluster.connect(origin));
        configure(threshold, names);
        merge.takeEvent();
        events.clear();
    }

    private void startWithoutGiveUpAfter() {
        giveUpMillis = Optional.empty();
        startWithTwoOfThree();
    }

    private void configure(int threshold, String names) {
        merge.configure(new Quorum<>(each(names).collect(Collectors.toMap(name -> name, this::cluster)), threshold));
    }

    private static Stream<String> each(String names) {
        return names.chars().mapToObj(Character::toString);
    }

    private FakeCluster cluster(String name) {
        return clusters.computeIfAbsent(name, any -> new FakeCluster(2));
    }

    private static Note note(WriterSlot slot, long offset) {
        return new Note(slot, offset, "true", NOTE_BYTES, 0);
    }

    private static Note note(long offset) {
        return note(SLOT, offset);
    }

    private static List<Note> notes(long count) {
        return LongStream.range(0, count).mapToObj(SlotMergeTest::note).toList();
    }

    /** Stores notes in the clusters, and reads each cluster in turn as far as it goes. */
    private void write(String names, Note... notes) {
        write(names, List.of(notes));
    }

    private void write(String names, List<Note> notes) {
        each(names).forEach(name -> {
            notes.forEach(cluster(name)::store);
            read();
        });
    }

    private void read() {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (Map.Entry<String, FakeCluster> cluster : clusters.entrySet()) {
                moved |= cluster.getValue().deliver(merge, cluster.getKey().charAt(0));
                moved |= answering.contains(cluster.getKey())
                        && cluster.getValue().answerLook(merge);
                mostHeldBytes = Math.max(mostHeldBytes, merge.heldBytes());
            }
            while (merge.hasEvent()) {
                moved = events.add(merge.takeEvent());
            }
        }
    }

    private void pass(long millis) {
        for (long left = millis; left > 0; left -= Limits.TICK_MILLIS) {
            merge.tick();
            read();
        }
    }

    private void acknowledge() {
        merge.acknowledge(merge.receivedMessages());
    }

    private List<Note> messages() {
        return events.stream()
                .filter(Note.class::isInstance)
                .map(Note.class::cast)
                .toList();
    }

    private List<QuorumEvent<?>> eventsBut(Class<?>... kinds) {
        return events.stream()
                .filter(event -> Stream.of(kinds).noneMatch(kind -> kind.isInstance(event)))
                .toList();
    }

    @Test
    void forgeryDoesNotHideTheHonestCopyBehindIt() {
        write("a", note(0).withText("forged"), note(0));
        write("b", note(0));
        assertThat(events).containsExactly(new Divergence<>(SLOT, 0, List.of(AB, A)), note(0));
    }

    @Test
    void forgeryOfAMessageThatWasHandedOverIsReported() {
        write("ab", notes(3));
        write("c", note(1).withText("forged"));
        assertThat(eventsBut(Note.class)).containsExactly(new Divergence<>(SLOT, 1, List.of(AB, Set.of("c"))));
    }

    @Test
    void hugeOffsetMovesNothingAndIsDroppedOnceTheOthersHaveMovedOn() {
        long huge = Long.MAX_VALUE - 1;
        write("a", note(huge));
        write("abc", note(0));
        pass(2 * GIVE_UP_MILLIS);
        acknowledge();
        assertThat(cluster("a").backlog()).isEqualTo(2);

        Note later = new Note(SLOT, 1, "true", NOTE_BYTES, GIVE_UP_MILLIS + 1);
        write("abc", later);
        pass(STALL_MILLIS);
        acknowledge();
        assertThat(eventsBut(Stall.class)).containsExactly(note(0), later, new Unconfirmed<>(SLOT, huge, huge, A));
        assertThat(cluster("a").backlog()).isZero();
    }

    @Test
    void floodOfInventedWritersFillsOnlyItsOwnClustersShare() {
        write(
                "a",
                IntStream.range(0, 1_000)
                        .mapToObj(epoch -> note(new WriterSlot("nobody", epoch, 0), 0))
                        .toList());
        write("abc", notes(500));
        assertThat(events).isEqualTo(notes(500));
        assertThat(mostHeldBytes).isLessThan(MEMORY_BYTES / 2);
        assertThat(merge.positions()).containsOnlyKeys(SLOT);
    }

    @Test
    void honestCopiesBehindAFloodStillVoteWhenTheyAreNeeded() {
        write(
                "a",
                LongStream.range(0, 300)
                        .mapToObj(number -> note(1_000_000 + number))
                        .toList());
        write("ab", notes(100));
        pass(20 * STALL_MILLIS);
        assertThat(messages()).isEqualTo(notes(100));
        assertThat(mostHeldBytes).isLessThan(MEMORY_BYTES);
    }

    @Test
    void endlessVersionsOfOneMessageTakeNoMoreRoom() {
        write(
                "a",
                IntStream.range(0, 1_000)
                        .mapToObj(number -> note(0).withText("forged" + number))
                        .toList());
        write("ab", note(0));

        assertThat(messages()).containsExactly(note(0));
        assertThat(mostHeldBytes).isLessThan(10 * NOTE_BYTES);
    }

    @Test
    void messagesLargerThanTheBudgetPassOneByOne() {
        List<Note> large = LongStream.range(0, 9)
                .mapToObj(offset -> new Note(SLOT, offset, "true", 2 * MEMORY_BYTES, 0))
                .toList();
        write("abc", large);
        assertThat(messages()).isEqualTo(large);
    }

    @Test
    void clustersThatAreEachFarAheadInOtherSlotsDoNotDeadlock() {
        WriterSlot other = new WriterSlot("writer", 1, 1);
        List<Note> all = LongStream.range(0, 400)
                .mapToObj(number -> note(number % 2 == 0 ? SLOT : other, number / 2))
                .toList();
        all.forEach(cluster("a")::store);
        all.forEach(cluster("b")::store);
        for (int i = 0; i < 100; i++) {
            pass(STALL_MILLIS);
            acknowledge();
        }
        assertThat(messages()).containsExactlyInAnyOrderElementsOf(all);
        assertThat(messages().stream().filter(note -> note.slot().equals(SLOT))).isEqualTo(notes(200));
        assertThat(cluster("a").passes + cluster("b").passes).isGreaterThan(2);
        assertThat(cluster("a").backlog() + cluster("b").backlog()).isZero();
        assertThat(mostHeldBytes).isLessThan(MEMORY_BYTES);
    }

    @Test
    void clusterThatLagsCostsNoMemoryAndIsReportedWhenItIsBeyondChecking() {
        write("ab", notes(5_000));
        write("c", notes(5_000));
        assertThat(messages()).isEqualTo(notes(5_000));
        assertThat(eventsBut(Note.class)).containsExactly(new Unchecked<>("c", SLOT, 0));
        assertThat(mostHeldBytes).isLessThan(MEMORY_BYTES / 2);
    }

    @Test
    void whatOneClusterMissedIsAGapInThatClusterAndNoFault() {
        write("ab", notes(4));
        write("c", note(0), note(3));
        assertThat(eventsBut(Note.class)).containsExactly(new Missed<>("c", SLOT, 1, 2));
    }

    @Test
    void messageThatTwoClustersMissedIsAGapInItsPlace() {
        write("a", notes(3));
        write("bc", note(0), note(2));
        pass(Limits.TICK_MILLIS);
        assertThat(eventsBut(Missed.class)).containsExactly(note(0), new Gap<>(SLOT, 1, 1, A, false), note(2));
    }

    @Test
    void liarCannotMakeItSkipWhileASlowClusterMayHaveTheMessage() {
        write("a", notes(2));
        write("c", note(1));
        pass(GIVE_UP_MILLIS - STALL_MILLIS);
        assertThat(events).isNotEmpty().containsOnly(new Stall<>(1, SLOT, 0, A, Set.of("b")));
        write("b", notes(2));
        assertThat(messages()).isEqualTo(notes(2));
    }

    @Test
    void liarCannotBackdateAWaitWithACopyThatItPlantedLongBefore() {
        start(Optional.of(Map.of()), 2, "abcd");
        write("a", note(0).withText("forged"));
        pass(2 * GIVE_UP_MILLIS);
        write("ab", note(1));
        pass(STALL_MILLIS);
        write("cd", notes(2));
        assertThat(messages()).isEqualTo(notes(2));
    }

    @Test
    void silentClusterIsGivenUpOnlyWhenAQuorumHasGoneOn() {
        write("a", notes(2));
        pass(3 * GIVE_UP_MILLIS);
        acknowledge();
        assertThat(eventsBut(Stall.class)).isEmpty();
        assertThat(cluster("a").backlog()).isEqualTo(2);

        write("b", note(1));
        pass(GIVE_UP_MILLIS);
        assertThat(eventsBut(Stall.class)).containsExactly(new Gap<>(SLOT, 0, 0, A, false), note(1));
    }

    @Test
    void byDefaultItWaitsForTheClusterThatMayHoldTheDecidingCopyAndSaysSo() {
        startWithoutGiveUpAfter();
        write("a", notes(2));
        write("c", note(1));
        pass(HOUR_MILLIS);
        events.removeIf(Stall.class::isInstance);
        pass(2 * STALL_MILLIS);
        assertThat(events).containsOnly(new Stall<>(1, SLOT, 0, A, Set.of("b")));

        write("b", notes(2));

        assertThat(messages()).isEqualTo(notes(2));
    }

    @Test
    void aSlotThatWaitsBeyondTheBudgetHoldsUpNoOtherAndGoesOnWithoutTheLostCluster() {
        startWithoutGiveUpAfter();
        WriterSlot other = new WriterSlot("writer", 1, 2);
        write("a", note(0));
        for (int offset = 0; offset < 300; offset++) {
            write("ac", note(offset + 1), note(other, offset));
        }
        pass(HOUR_MILLIS / 6);
        assertThat(messages()).hasSize(300).allMatch(note -> note.slot().equals(other));
        assertThat(mostHeldBytes).isLessThan(MEMORY_BYTES);
        events.clear();
        pass(2 * STALL_MILLIS);
        assertThat(events).contains(new Stall<>(1, SLOT, 0, A, Set.of("b")));

        configure(2, "ac");
        pass(HOUR_MILLIS / 6);

        assertThat(events).contains(new Gap<>(SLOT, 0, 0, A, false));
        assertThat(messages()).isEqualTo(notes(301).subList(1, 301));
    }

    @Test
    void byDefaultANewRunDoesNotPassACopyOfTheLastThatASilentClusterMayDecide() {
        startWithoutGiveUpAfter();
        Note afterRestart = note(new WriterSlot("writer", 2, 0), 0);
        write("a", note(0), afterRestart);
        write("b", afterRestart);
        pass(HOUR_MILLIS);
        assertThat(events).isNotEmpty().allMatch(Stall.class::isInstance);

        write("c", note(0));
        pass(Limits.TICK_MILLIS);

        assertThat(messages()).containsExactly(note(0), afterRestart);
    }

    @Test
    void aWriterWhoseClockIsBehindLosesNothingToAClusterThatLags() {
        startWithoutGiveUpAfter();
        Note before = new Note(new WriterSlot("another", 1, 0), 0, "true", NOTE_BYTES, HOUR_MILLIS);
        write("abc", before);
        write("a", note(0));
        pass(10 * STALL_MILLIS);

        write("b", note(0));

        assertThat(messages()).containsExactly(before, note(0));
    }

    @Test
    void byDefaultALoneCopyIsStillDroppedOnceTheOthersHaveMovedOn() {
        startWithoutGiveUpAfter();
        write("a", note(0));
        write("abc", new Note(new WriterSlot("another", 1, 0), 0, "true", NOTE_BYTES, HOUR_MILLIS));
        pass(2 * STALL_MILLIS);
        acknowledge();

        assertThat(events).contains(new Unconfirmed<>(SLOT, 0, 0, A));
        assertThat(cluster("a").backlog()).isZero();
    }

    @Test
    void loneCopiesInSplitParentsStallNothingWhileEveryClusterAnswers() {
        startWithoutGiveUpAfter();
        answering = "abc";
        WriterSlot other = new WriterSlot("writer", 1, 2);
        Note later = note(new WriterSlot("another", 1, 4), 0);
        write("a", note(0));
        write("b", note(other, 0));
        cluster("a").split(0);
        cluster("b").split(0);
        write("abc", later);
        pass(3 * STALL_MILLIS);
        assertThat(eventsBut(Stall.class)).containsExactly(later);

        pass(3 * MINUTE_MILLIS);
        acknowledge();
        read();

        assertThat(eventsBut(Stall.class))
                .containsExactlyInAnyOrder(
                        later, new Unconfirmed<>(SLOT, 0, 0, A), new Unconfirmed<>(other, 0, 0, Set.of("b")));
        assertThat(clusters.values()).allMatch(cluster -> cluster.backlog() == 0);
    }

    @Test
    void aLoneCopyHoldsUpNoLaterOffsetThatALookFindsInItsPlace() {
        startWithoutGiveUpAfter();
        leaveLoneCopiesInSplitParents();

        write("abc", note(1));
        pass(3 * STALL_MILLIS);

        assertThat(eventsBut(Stall.class)).containsExactly(new Gap<>(SLOT, 0, 0, A, false), note(1));
    }

    @Test
    void aLoneCopyHoldsUpNoRestartedWriterThatALookFindsInItsPlace() {
        startWithoutGiveUpAfter();
        leaveLoneCopiesInSplitParents();
        Note afterRestart = note(new WriterSlot("writer", 2, 0), 0);

        write("abc", afterRestart);
        pass(3 * STALL_MILLIS);

        assertThat(eventsBut(Stall.class)).containsExactly(afterRestart);
    }

    @Test
    void aLookThatCouldNotCountAnEarlierCopyLetsNothingPassIt() {
        giveUpMillis = Optional.empty();
        start(Optional.empty(), 2, "abc");
        leaveLoneCopiesInSplitParents();
        Note afterRestart = note(new WriterSlot("writer", 2, 0), 0);
        write("b", note(0));
        write("ab", note(1));
        write("abc", afterRestart);

        // Until a quorum vouches for the earlier run, its offset 1 may have been acknowledged long ago.
        answering = "a";
        pass(3 * STALL_MILLIS);
        answering = "ab";
        pass(MINUTE_MILLIS);

        assertThat(messages()).containsExactly(note(0), note(1), afterRestart);
    }

    /** Then "a" and "b" deliver nothing more in the first segment, and only looks find what follows. */
    private void leaveLoneCopiesInSplitParents() {
        answering = "abc";
        write("a", note(0));
        write("b", note(new WriterSlot("writer", 1, 2), 0));
        cluster("a").split(0);
        cluster("b").split(0);
    }

    @Test
    void decidingCopiesThatAreWithheldBehindEachOtherAreFound() {
        startWithoutGiveUpAfter();
        answering = "ab";
        Note other = note(new WriterSlot("writer", 1, 2), 0);
        write("a", note(0));
        write("b", other);
        cluster("a").split(0);
        cluster("b").split(0);
        write("a", other);
        write("b", note(0));

        pass(3 * STALL_MILLIS);

        assertThat(eventsBut(Stall.class)).containsExactlyInAnyOrder(note(0), other);
    }

    @Test
    void aLoneCopyIsKeptWhileOneClusterCannotBeReadToItsEnd() {
        startWithoutGiveUpAfter();
        answering = "ab";
        write("a", note(0));
        pass(HOUR_MILLIS);
        acknowledge();

        assertThat(events).allMatch(Stall.class::isInstance).endsWith(new Stall<>(1, SLOT, 0, A, Set.of("c")));
        assertThat(cluster("a").backlog()).isOne();
    }

    @Test
    void aLookSaysNothingOfAMessageThatIsWrittenAfterIt() {
        startWithoutGiveUpAfter();
        answering = "ab";
        write("a", note(0).withText("forged"));
        pass(5 * MINUTE_MILLIS);
        write("a", note(0));
        answering = "abc";
        pass(MINUTE_MILLIS);

        write("b", note(0));

        assertThat(messages()).containsExactly(note(0));
    }

    @Test
    void aClusterIsNotAcknowledgedPastAnUndecidedCopyThatALookFoundFirst() {
        start(Optional.of(Map.of()), 3, "abc");
        answering = "b";
        Note first = note(new WriterSlot("writer", 1, 2), 0);
        write("abc", first);
        cluster("b").split(0);
        write("ba", note(0));
        pass(10 * STALL_MILLIS);
        assertThat(events).contains(new Stall<>(1, SLOT, 0, AB, Set.of("c")));

        acknowledge();
        read();

        assertThat(cluster("b").acknowledgedNotes()).containsExactly(first);
    }

    @Test
    void slowApplicationMakesNoClusterLookSilent() {
        write("a", notes(2));
        write("c", note(1));
        WriterSlot busy = new WriterSlot("writer", 1, 1);
        for (int offset = 0; offset < 100; offset++) {
            for (String name : List.of("a", "c")) {
                cluster(name).store(note(busy, offset));
                cluster(name).deliver(merge, 0);
            }
        }
        LongStream.range(0, 2 * GIVE_UP_MILLIS / Limits.TICK_MILLIS).forEach(any -> merge.tick());
        write("b", notes(2));
        assertThat(messages()).containsAll(notes(2));
        assertThat(eventsBut(Note.class, Missed.class)).isEmpty();
    }

    @Test
    void noClusterIsAskedOrBlamedUntilAFullOutboxIsHalfEmpty() {
        write("a", notes(2));
        write("c", note(1));
        WriterSlot busy = new WriterSlot("writer", 1, 1);
        for (int offset = 0; !merge.isBackedUp(); offset++) {
            for (String name : List.of("a", "c")) {
                cluster(name).store(note(busy, offset));
                cluster(name).deliver(merge, 0);
            }
        }
        notes(2).forEach(cluster("b")::store);

        merge.takeEvent();
        assertThat(cluster("b").deliver(merge, 0)).isFalse();
        LongStream.range(0, 2 * GIVE_UP_MILLIS / Limits.TICK_MILLIS).forEach(any -> merge.tick());
        read();

        assertThat(messages()).containsAll(notes(2));
        assertThat(eventsBut(Note.class, Missed.class)).isEmpty();
    }

    @Test
    void clustersThatSplitDifferentSegmentsDoNotWaitForEachOther() {
        WriterSlot other = new WriterSlot("writer", 1, 1);
        for (String name : List.of("a", "b")) {
            cluster(name).store(note(0));
            cluster(name).store(note(other, 0));
        }
        // Each serves the whole of its other segment first, and half of that is in a child in the other cluster.
        cluster("a").split(0);
        cluster("b").split(1);
        for (String name : List.of("a", "b")) {
            cluster(name).store(note(1));
            cluster(name).store(note(other, 1));
        }

        read();
        assertThat(messages()).hasSize(2);
        acknowledge();
        read();

        assertThat(messages()).hasSize(4);
    }

    @Test
    void clusterThatWaitsForItsParentToBeAcknowledgedIsNotGivenUp() {
        write("abc", note(0));
        cluster("b").split(0);
        write("ab", note(1), note(2));
        write("c", note(2));
        pass(2 * GIVE_UP_MILLIS);
        acknowledge();
        read();

        assertThat(messages()).isEqualTo(notes(3));
    }

    @Test
    void clusterIsAcknowledgedOnlyAsFarAsTheApplicationHas() {
        write("ab", notes(2));
        write("a", note(2));
        merge.acknowledge(1);
        assertThat(cluster("a").acknowledgedNotes()).containsExactly(note(0));
        acknowledge();
        assertThat(cluster("a").acknowledgedNotes()).isEqualTo(notes(2));
        write("c", notes(2));
        assertThat(cluster("c").backlog()).isZero();
    }

    @Test
    void clusterIsNeverAcknowledgedPastWhatOnlyANewerReaderUnderstands() {
        write("ab", note(0), note(1).withText("keep"), note(2));
        acknowledge();
        assertThat(cluster("a").acknowledgedNotes()).containsExactly(note(0));
    }

    @Test
    void readerWithoutACheckpointSaysThatItsFirstGapMayBeOld() {
        start(Optional.empty(), 2, "abc");
        write("a", note(7), note(8));
        write("bc", note(8));
        pass(Limits.TICK_MILLIS);
        assertThat(events).containsExactly(new Gap<>(SLOT, 0, 7, A, true), note(8));
    }

    @Test
    void restartedWritersMessagesFollowThoseOfItsEarlierRun() {
        Note afterRestart = note(new WriterSlot("writer", 2, 0), 0);
        write("a", note(0), afterRestart);
        write("b", afterRestart);
        pass(STALL_MILLIS / 2);
        write("c", note(0));
        pass(Limits.TICK_MILLIS);
        assertThat(messages()).containsExactly(note(0), afterRestart);
    }

    @Test
    void writerWhoseClockWentBackLosesNothing() {
        Note afterRestart = note(new WriterSlot("writer", 0, 0), 0);
        write("abc", note(0));
        write("abc", afterRestart);
        assertThat(events).containsExactly(note(0), afterRestart);
    }

    @Test
    void lowerThresholdReleasesWhatWaitsAndARemovedClusterTakesItsVotes() {
        write("a", notes(2));
        configure(2, "bc");
        write("b", notes(3));
        assertThat(messages()).isEmpty();
        configure(1, "bc");
        read();
        assertThat(messages()).isEqualTo(notes(3));
    }

    @Test
    void positionsOfTheLongestIdleWritersAreForgottenBeyondTheLimit() {
        start(
                Optional.of(IntStream.range(0, Limits.MAX_POSITIONS)
                        .boxed()
                        .collect(Collectors.toMap(number -> new WriterSlot("old" + number, number, 0), number -> 1L))),
                2,
                "abc");
        pass(Limits.TICK_MILLIS);
        write("ab", note(0));
        pass(STALL_MILLIS);
        Map<WriterSlot, Long> positions = merge.positions();
        assertThat(positions.size()).isEqualTo(Limits.MAX_POSITIONS);
        assertThat(positions.get(SLOT)).isOne();
        assertThat(positions.get(new WriterSlot("old0", 0, 0))).isNull();
    }
}
