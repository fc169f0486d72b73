package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Verdict;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Prints figures as they come, each beside its target, and keeps the score. */
public final class Scorecard {
    private static final String ROW = "  %-52s %10s %10s %7s  %-32s %s";

    private final PrintStream out;
    private final List<String> missed = new ArrayList<>();
    private final List<Chart.Bar> bars = new ArrayList<>();
    private String section = "";
    private int targets;

    public Scorecard(PrintStream out) {
        this.out = out;
    }

    public void note(String text) {
        out.println(text);
    }

    /** Starts a table. */
    public void section(String title) {
        section = title;
        out.printf("%n%-54s %10s %10s %7s  %s%n", title, "ours", "stock", "ratio", "target");
    }

    /** A figure that has no target. */
    public void figure(String label, Pair<Double> figure) {
        row(label, figure, "", "");
    }

    /** A figure of something that is neither side. It goes in the stock column. */
    public void stockFigure(String label, double figure) {
        out.println(ROW.formatted(label, "", number(figure), "", "", "").stripTrailing());
    }

    public void figure(String label, Pair<Double> figure, Target target) {
        row(label, figure, target.toString(), score(label, figure.ours(), target));
        if (target.isRatioToStock() && figure.ours() > 0 && figure.stock() > 0) {
            double sign = target.isCeiling() ? -1 : 1;
            bars.add(new Chart.Bar(
                    section + ": " + label,
                    Math.pow(figure.ours() / figure.stock(), sign),
                    Math.pow(target.bound() / figure.stock(), sign)));
        }
    }

    /** The lowest and the highest round of the figure above. */
    public <T> void spread(List<Pair<T>> rounds, ToDoubleFunction<T> figure) {
        Pair<DoubleSummaryStatistics> sides =
                Pair.sides(rounds).map(side -> side.stream().mapToDouble(figure).summaryStatistics());
        figure("  lowest round", sides.map(DoubleSummaryStatistics::getMin));
        figure("  highest round", sides.map(DoubleSummaryStatistics::getMax));
    }

    /** The figures whose target is a ratio to stock. */
    public List<Chart.Bar> bars() {
        return List.copyOf(bars);
    }

    /** A figure of something that stock does not have. */
    public void ourFigure(String label, double figure, Target target) {
        out.println(ROW.formatted(label, number(figure), "", "", target, score(label, figure, target)));
    }

    /** The target that every benchmark has: nothing lost and nothing out of order, in any round. */
    public void order(Pair<List<Verdict>> verdicts) {
        figure(
                "messages lost or out of order",
                verdicts.map(side -> side.stream()
                        .mapToDouble(verdict -> (double) (verdict.missing() + verdict.reorderings()))
                        .sum()),
                Target.zero());
        verdicts.ours().stream()
                .filter(verdict -> verdict.missing() + verdict.reorderings() > 0)
                .forEach(verdict -> note("    ours: " + verdict));
    }

    public boolean allMet() {
        return missed.isEmpty();
    }

    public String summary(String name) {
        String score = "%n%s: %d of %d targets met".formatted(name, targets - missed.size(), targets);
        return allMet() ? score : score + "; missed " + String.join("; ", missed);
    }

    static String number(double value) {
        boolean whole = value == Math.rint(value) || Math.abs(value) >= 100;
        return String.format(Locale.ROOT, whole ? "%,.0f" : Math.abs(value) < 10 ? "%.2f" : "%.1f", value);
    }

    private String score(String label, double figure, Target target) {
        targets++;
        if (target.isMetBy(figure)) {
            return "met";
        }
        missed.add(section + ": " + label);
        return "MISSED";
    }

    private void row(String label, Pair<Double> figure, String target, String result) {
        String ratio = figure.stock() > 0 ? String.format(Locale.ROOT, "%.2fx", figure.ours() / figure.stock()) : "";
        out.println(ROW.formatted(label, number(figure.ours()), number(figure.stock()), ratio, target, result)
                .stripTrailing());
    }
}
