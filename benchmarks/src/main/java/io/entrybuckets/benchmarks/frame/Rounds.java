package io.entrybuckets.benchmarks.frame;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** Alternating rounds of both sides, of which the first few only warm up. */
public record Rounds(List<Pair<Round>> all, int warmUps) {

    /** Three measured rounds a side, after some that warm up. */
    public static Rounds of(Run run, int warmUps, Run.Trial<Round> trial) throws Exception {
        return new Rounds(run.alternating(run.scaled(warmUps + 3, 1), trial), run.scaled(warmUps, 0));
    }

    public List<Pair<Round>> measured() {
        return all.subList(warmUps, all.size());
    }

    public Pair<Double> median(ToDoubleFunction<Round> figure) {
        return Pair.median(measured(), figure);
    }

    /** For what is counted over all the messages of the measured rounds, such as CPU. */
    public Pair<Double> mean(ToDoubleFunction<Round> figure) {
        return Pair.sides(measured())
                .map(side -> side.stream().mapToDouble(figure).average().orElseThrow());
    }

    public void checkOrder(Scorecard card) {
        card.order(Pair.sides(all).map(side -> side.stream().map(Round::verdict).toList()));
    }
}
