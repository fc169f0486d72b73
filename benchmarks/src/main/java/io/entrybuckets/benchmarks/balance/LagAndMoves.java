package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.testkit.Payload;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** A group's lag and its moves, second by second, as its handlers see them. Its monitor guards it. */
final class LagAndMoves {
    private static final long SECOND_MICROS = 1_000_000;

    private final long startMicros;

    /** At each whole second, the age of the oldest message that was sent and not yet handed to a handler. */
    private final long[] lagMicros;

    /** By the second in which their old member last had them, the keys that went to another. */
    private final int[] moves;

    private final String[] holders;
    private final long[] lastHandedMicros;

    LagAndMoves(List<String> holders, long startMicros, int seconds) {
        this.holders = holders.toArray(String[]::new);
        this.startMicros = startMicros;
        lastHandedMicros = new long[holders.size()];
        lagMicros = new long[seconds + 1];
        moves = new int[seconds];
    }

    synchronized void record(String member, Payload message, long nowMicros) {
        long sent = message.sentMicros() - startMicros;
        long handed = nowMicros - startMicros;
        for (int second = (int) (sent / SECOND_MICROS) + 1;
                second < lagMicros.length && second * SECOND_MICROS <= handed;
                second++) {
            lagMicros[second] = Math.max(lagMicros[second], second * SECOND_MICROS - sent);
        }
        int key = message.key();
        if (!member.equals(holders[key]) && handed < moves.length * SECOND_MICROS) {
            moves[(int) (lastHandedMicros[key] / SECOND_MICROS)]++;
        }
        holders[key] = member;
        lastHandedMicros[key] = handed;
    }

    synchronized double lagSecondsAt(int second) {
        return (double) lagMicros[second] / SECOND_MICROS;
    }

    /** The first second from which the lag stays within a bound to the end. Empty if it ends above it. */
    synchronized OptionalInt levelFrom(Duration bound) {
        int second = lagMicros.length;
        while (second > 0 && lagMicros[second - 1] <= bound.toNanos() / 1_000) {
            second--;
        }
        return second == lagMicros.length ? OptionalInt.empty() : OptionalInt.of(second);
    }

    /** The end of the last second in which a key moved, or NaN if none did. */
    synchronized double lastMoveSeconds() {
        return IntStream.range(0, moves.length)
                .filter(second -> moves[second] > 0)
                .mapToDouble(second -> second + 1)
                .max()
                .orElse(Double.NaN);
    }

    /** The times that a key changed member in a span of seconds. NaN if the record ends before the span does. */
    synchronized double moves(int fromSecond, int toSecond) {
        return toSecond > moves.length
                ? Double.NaN
                : Arrays.stream(moves, fromSecond, toSecond).sum();
    }
}
