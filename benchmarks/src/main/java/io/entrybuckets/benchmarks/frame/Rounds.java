package io.entrybuckets.benchmarks.frame;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** Alternating rounds of both sides, of which the first few only warm up. */
public record Rounds(List<Pair<Round>> all, int warmUps) {

    /** Five measured rounds a side, after four: on a new broker, the compiler is busy for that long. */
    public static Rounds of(Run run, Run.Trial<Round> trial) throws Exception {
        int warmUps = run.scaled(4, 0);
        return new Rounds(run.alternating(warmUps + run.scaled(5, 1), trial), warmUps);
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
        card.order(Pair.sides(all)
                .map(side -> side.stream()
                        .flatMap(round -> round.verdicts().stream())
                        .toList()));
    }
}
