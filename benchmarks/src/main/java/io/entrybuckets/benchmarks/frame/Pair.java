package io.entrybuckets.benchmarks.frame;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** The same measurement, of our consumer and of the stock one. */
public record Pair<T>(T ours, T stock) {
    /** A measurement of one side. */
    public interface Trial<T, R> {
        R of(T side) throws Exception;
    }

    /** Runs rounds of a trial. The sides take turns to go first, so that neither gains from a warmer JVM. */
    public <R> List<Pair<R>> alternating(int rounds, Trial<T, R> trial) throws Exception {
        List<Pair<R>> results = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            if (round % 2 == 0) {
                results.add(new Pair<>(trial.of(ours), trial.of(stock)));
            } else {
                R first = trial.of(stock);
                results.add(new Pair<>(trial.of(ours), first));
            }
        }
        return results;
    }

    public <R> Pair<R> map(Function<T, R> function) {
        return new Pair<>(function.apply(ours), function.apply(stock));
    }

    /** Each side's median of a figure over several rounds. */
    public static <T> Pair<Double> median(List<Pair<T>> rounds, ToDoubleFunction<T> figure) {
        return sides(rounds).map(side -> medianOf(side, figure));
    }

    public static <T> Pair<List<T>> sides(List<Pair<T>> rounds) {
        return new Pair<>(
                rounds.stream().map(Pair::ours).toList(),
                rounds.stream().map(Pair::stock).toList());
    }

    public static <T> double medianOf(List<T> rounds, ToDoubleFunction<T> figure) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
