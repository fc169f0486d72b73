package io.entrybuckets.benchmarks.frame;

/**
 * A bound on our figure. One that could not be measured (NaN) never meets it.
 *
 * @param basis where the bound comes from, such as "1.5x stock"; may be empty
 */
public record Target(boolean isCeiling, double bound, String basis) {
    public static Target atMost(double bound, String basis) {
        return new Target(true, bound, basis);
    }

    public static Target atLeast(double bound, String basis) {
        return new Target(false, bound, basis);
    }

    public static Target zero() {
        return atMost(0, "");
    }

    public static Target atMostTimesStock(double factor, Pair<Double> figure) {
        return atMost(factor * figure.stock(), timesStock(factor));
    }

    public static Target atLeastTimesStock(double factor, Pair<Double> figure) {
        return atLeast(factor * figure.stock(), timesStock(factor));
    }

    boolean isRatioToStock() {
        return basis.endsWith("x stock");
    }

    boolean isMetBy(double figure) {
        return isCeiling ? figure <= bound : figure >= bound;
    }

    @Override
    public String toString() {
        return (isCeiling ? "<= " : ">= ") + Scorecard.number(bound) + (basis.isEmpty() ? "" : " (" + basis + ")");
    }

    private static String timesStock(double factor) {
        return Double.toString(factor).replaceFirst("\\.0$", "") + "x stock";
    }
}
