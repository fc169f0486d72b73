package io.entrybuckets.benchmarks.frame;

import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** The same measurement, of our consumer and of the stock one. */
public record Pair<T>(T ours, T stock) {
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
