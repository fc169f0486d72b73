package io.entrybuckets.broker.internal.reads;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogReadsTest {
    static final List<Integer> SEEDS = IntStream.range(0, 10).boxed().toList();

    private static final int LIMIT = 20;
    private static final int WAIT_MILLIS = 100;

    private final FakeLog log = new FakeLog();
    private final IndexBudget budget = new IndexBudget(1 << 20);
    private final ReadBudget memory = new ReadBudget(8 << 20);
    private final LogReads reads = new LogReads(log, LIMIT, budget, memory, LogReadsTest::spread);

    private static long spread(String key) {
        return new SplittableRandom(key.hashCode()).nextLong();
    }

    private static CompletableFuture<LogReads.Found> ask(LogReads reads, Query query, Offset atLeast, boolean prove) {
        return reads.read(new LogRequest(query, Level.AT_LEAST, null, atLeast, false, WAIT_MILLIS), prove, 0);
    }

    private CompletableFuture<LogReads.Found> ask(String key, boolean prove) {
        return ask(reads, new Query.Key(key), Offset.START, prove);
    }

    private String get(String key) {
        CompletableFuture<LogReads.Found> read = ask(key, false);
        log.answerAll();
        return outcome(read);
    }

    /** The value, "none", or the kind of refusal. */
    private static String outcome(CompletableFuture<LogReads.Found> read) {
        assertThat(read).isDone();
        return read.handle((found, failure) -> failure != null
                        ? ReadRefusal.in(failure).orElseThrow().kind().name()
                        : found.message()
                                .map(message -> new String(message.value(), UTF_8))
                                .orElse("none"))
                .join();
    }

    private void fill(int entries) {
        for (int i = 0; i < entries; i++) {
            log.append(null, "filler-" + i, "x");
        }
    }

    /** Few hashes, little room and a short scan make reads longer, or refused. None may make one wrong. */
    @ParameterizedTest
    @FieldSource("SEEDS")
    void answerIsAlwaysTheKeysLastVisibleMessage(int seed) {
        Random random = new Random(new Random(seed).nextLong());
        int answered = 0;
        for (int round = 0; round < 60; round++) {
            answered += playHistory(random);
        }
        assertThat(answered).isGreaterThan(1_000);
    }

    private static int playHistory(Random random) {
        FakeLog log = new FakeLog();
        long hashes = random.nextBoolean() ? 3 : Long.MAX_VALUE;
        int limit = random.nextBoolean() ? 8 : 10_000;
        boolean compacting = random.nextInt(3) == 0;
        IndexBudget budget = new IndexBudget(random.nextBoolean() ? 1 << 20 : 32 * random.nextInt(6));
        ReadBudget memory = new ReadBudget(8 << 20);
        LogReads reads = new LogReads(log, limit, budget, memory, key -> spread(key) % hashes);
        List<TransactionId> open = new ArrayList<>();
        int answered = 0;
        for (int step = 0; step < 150; step++) {
            String key = "k" + random.nextInt(12);
            switch (random.nextInt(12)) {
                case 0 -> reads.setIndexed(random.nextInt(5) > 0);
                case 1 -> log.rollOver();
                case 2 -> {
                    if (!compacting) {
                        open.add(new TransactionId(0, step));
                    } else if (random.nextInt(4) == 0) {
                        log.answerAll();
                        log.compactAndTrim();
                    }
                }
                case 3 -> {
                    if (!open.isEmpty()) {
                        log.committed.put(open.remove(random.nextInt(open.size())), random.nextBoolean());
                    }
                }
                case 4, 5, 6, 7 -> {
                    TransactionId transaction =
                            open.isEmpty() || random.nextBoolean() ? null : open.get(random.nextInt(open.size()));
                    log.append(
                            transaction,
                            IntStream.range(0, 2 * random.nextInt(1, 4))
                                    .mapToObj(i -> i % 2 == 0 ? "k" + random.nextInt(12) : "v" + random.nextInt())
                                    .toArray(String[]::new));
                }
                case 8 -> {
                    reads.onAppended();
                    if (!log.pending.isEmpty()) {
                        log.pending.remove(0).run();
                    }
                }
                default -> {
                    var read = ask(reads, new Query.Key(key), Offset.START, random.nextBoolean());
                    log.answerAll();
                    if (limit > 8 || !outcome(read).equals(Kind.SCAN_LIMIT.name())) {
                        assertThat(outcome(read))
                                .isEqualTo(log.last(key)
                                        .map(FakeLog.Written::value)
                                        .orElse("none"));
                        answered++;
                    }
                }
            }
        }
        reads.close(new ReadRefusal(Kind.MOVED, "closed"));
        log.answerAll();
        assertThat(budget.usedBytes()).isZero();
        assertThat(memory.heldBytes()).isZero();
        return answered;
    }

    @Test
    void scanRefusesAtItsLimitAndAnIndexReadsOneEntry() {
        log.append(null, "k", "v");
        fill(LIMIT - 1);
        assertThat(get("k")).isEqualTo("v");
        assertThat(get("absent")).isEqualTo("none");
        fill(1);
        assertThat(get("k")).isEqualTo("SCAN_LIMIT");
        assertThat(get("absent")).isEqualTo("SCAN_LIMIT");

        fill(500);
        reads.setIndexed(true);
        assertThat(get("k")).as("it waits for the index").isEqualTo("v");
        log.entriesRead = 0;
        assertThat(List.of(get("k"), get("absent"))).containsExactly("v", "none");
        assertThat(log.entriesRead).isEqualTo(1);
    }

    @Test
    void abortedAndOpenTransactionsCostAnIndexedKeyNoScan() {
        reads.setIndexed(true);
        log.append(null, "k", "v");
        fill(100);
        log.append(new TransactionId(0, 1), "k", "aborted");
        log.append(new TransactionId(0, 2), "k", "open");
        fill(100);
        assertThat(get("k")).isEqualTo("v");
        log.committed.put(new TransactionId(0, 1), false);
        assertThat(get("k")).isEqualTo("v");
        log.committed.put(new TransactionId(0, 2), true);
        assertThat(get("k")).isEqualTo("open");
    }

    @Test
    void readsThatArriveDuringProofsShareTheNextAndNoneOfThose() {
        var first = startEveryProof();
        var later = IntStream.range(0, 50)
                .mapToObj(i -> ask(reads, new Query.Nothing(), Offset.START, true))
                .toList();
        for (var read : first) {
            assertThat(read).isNotDone();
            log.pending.remove(0).run();
            assertThat(read).isCompleted();
        }
        assertThat(later).noneMatch(CompletableFuture::isDone);
        log.answerAll();
        assertThat(later).allSatisfy(read -> assertThat(read).isCompleted());
        assertThat(log.proofs).isEqualTo(Proofs.MAX_UNDER_WAY + 1);
    }

    private List<CompletableFuture<LogReads.Found>> startEveryProof() {
        return IntStream.range(0, Proofs.MAX_UNDER_WAY)
                .mapToObj(i -> ask(reads, new Query.Nothing(), Offset.START, true))
                .toList();
    }

    @Test
    void readsThatTimeOutBehindAStalledProofCostNoFurtherOne() {
        startEveryProof();
        var late = ask(reads, new Query.Nothing(), Offset.START, true);
        reads.onTick(WAIT_MILLIS);
        log.answerAll();
        assertThat(outcome(late)).isEqualTo("UNAVAILABLE");
        assertThat(log.proofs).isEqualTo(Proofs.MAX_UNDER_WAY);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void scanLeapsTheMarkersOfTheFirstRelease(int inFlight) {
        log.append(null, "k", "v");
        log.appendProofMarkers(50 * LIMIT, inFlight);
        assertThat(get("k")).isEqualTo("v");
    }

    @Test
    void retriesDoNotPileUpOnStorageThatStalls() {
        log.append(null, "k", "v");
        for (int retry = 0; retry < 500; retry++) {
            ask("k", false);
            reads.onTick(WAIT_MILLIS);
        }
        assertThat(log.pending).hasSize(64);
        assertThat(get("k")).isEqualTo("v");
    }

    @Test
    void failedProofWithholdsWhatWasFound() {
        log.append(null, "k", "stale");
        log.fenced = true;
        var read = ask("k", true);
        log.pending.remove(1).run();
        assertThat(read).isNotDone();
        log.answerAll();
        assertThat(outcome(read)).isEqualTo("MOVED");
    }

    @Test
    void largeValuesThatWaitForAProofStayWithinTheBudgetAndLeaveRoomForSmallOnes() {
        log.append(null, "large", "x".repeat(1 << 20));
        startEveryProof();
        List<Runnable> stalled = List.copyOf(log.pending);
        log.pending.clear();
        var large = IntStream.range(0, 20).mapToObj(i -> ask("large", true)).toList();
        log.answerAll();
        assertThat(memory.heldBytes()).isBetween(4L << 20, 7L << 20);
        log.append(null, "small", "v");
        assertThat(get("small")).isEqualTo("v");

        log.pending.addAll(stalled);
        log.answerAll();
        assertThat(large.stream().map(read -> outcome(read).substring(0, 3))).containsOnly("xxx", "UNA");
        assertThat(memory.heldBytes()).isZero();
    }

    @Test
    void valueThatTheBudgetCanNeverHoldIsNotWorthARetry() {
        log.append(null, "k", "x".repeat(8 << 20));
        assertThat(get("k")).isEqualTo("TOO_LARGE");
        assertThat(memory.heldBytes()).isZero();
    }

    @Test
    void readWaitsForItsTokenAndIsRefusedAtItsDeadline() {
        log.append(null, "k", "old");
        var near = ask(reads, new Query.Key("k"), Offset.before(1, 2), false);
        var far = ask(reads, new Query.Key("k"), Offset.before(1, 3), false);
        log.answerAll();
        assertThat(near).isNotDone();
        log.append(null, "k", "new");
        reads.onAppended();
        log.answerAll();
        assertThat(outcome(near)).isEqualTo("new");
        reads.onTick(WAIT_MILLIS - 1);
        assertThat(far).isNotDone();
        reads.onTick(reads.nextDeadlineMillis());
        assertThat(outcome(far)).isEqualTo("BEHIND");
    }

    @Test
    void interleavedChunksAreJoinedAndAnUnfinishedMessageIsPassedOver() {
        for (int chunk = 0; chunk < 3; chunk++) {
            log.appendChunk("k", "abc", chunk);
            log.appendChunk("other", "xyz", chunk);
        }
        log.appendChunk("k", "unfinished", 0);
        assertThat(List.of(get("k"), get("other"))).containsExactly("abc", "xyz");
    }

    @Test
    void corruptEntryIsNeverTakenForOneWithoutTheKey() {
        log.append(null, "k", "before");
        log.appendGarbage();
        log.append(null, "later", "after");
        for (boolean indexed : List.of(false, true)) {
            reads.setIndexed(indexed);
            log.answerAll();
            assertThat(List.of(get("k"), get("later"))).containsExactly("FAILED", "after");
        }
    }

    @Test
    void tableTakesAtMost64BytesAKeyAtEverySize() {
        IndexBudget roomy = new IndexBudget(Long.MAX_VALUE);
        HashTable table = new HashTable(roomy);
        Random random = new Random(1);
        for (int keys = 1; keys <= 300_000; keys++) {
            table.put(random.nextLong(), keys);
            if (roomy.usedBytes() > 43L * keys) {
                throw new AssertionError(roomy.usedBytes() + " bytes for " + keys + " keys");
            }
        }
        random.setSeed(1);
        assertThat(IntStream.rangeClosed(1, 300_000).filter(keys -> table.get(random.nextLong()) != keys))
                .isEmpty();
    }
}
