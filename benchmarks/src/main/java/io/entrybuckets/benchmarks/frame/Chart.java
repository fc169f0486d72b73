package io.entrybuckets.benchmarks.frame;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;

/** Draws, as SVG, how many times better than stock each figure is. The scale is logarithmic, and a loss goes left. */
public final class Chart {

    /** Below 1, stock is better. */
    public record Bar(String label, double timesBetter, double targetTimesBetter) {}

    private static final int WIDTH = 980;
    private static final int ROW = 22;
    private static final int LABELS_END = 500;
    private static final int EVEN = 620;
    private static final int PIXELS_PER_DOUBLING = 70;

    /** Longer bars are cut here, and keep their number. */
    private static final double LEAST = 0.5;

    private static final double MOST = 16;

    private Chart() {}

    public static String draw(List<Bar> bars) {
        int height = ROW * (bars.size() + 3);
        StringBuilder svg = new StringBuilder(format(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>%n<rect width='100%%' height='100%%' fill='white'/>%n",
                WIDTH, height));
        svg.append(text(EVEN, ROW, "middle", "Times better than stock. A black tick is the target."));
        int y = 2 * ROW;
        for (Bar bar : bars) {
            int end = x(bar.timesBetter());
            int target = x(bar.targetTimesBetter());
            svg.append(text(LABELS_END, y + 13, "end", bar.label()))
                    .append(box(
                            Math.min(EVEN, end),
                            y + 2,
                            Math.abs(end - EVEN),
                            ROW - 8,
                            end < EVEN ? "#d55e00" : "#0072b2"))
                    .append(box(target - 1, y, 2, ROW - 4, "black"))
                    .append(text(
                            Math.max(EVEN, Math.max(end, target)) + 6,
                            y + 13,
                            "start",
                            format("%.2fx", bar.timesBetter())));
            y += ROW;
        }
        return svg.append(box(EVEN, 2 * ROW, 1, y - 2 * ROW, "gray"))
                .append("</svg>\n")
                .toString();
    }

    private static int x(double timesBetter) {
        double shown = Math.max(LEAST, Math.min(MOST, timesBetter));
        return EVEN + (int) Math.round(PIXELS_PER_DOUBLING * Math.log(shown) / Math.log(2));
    }

    private static String text(int x, int y, String anchor, String text) {
        return format(
                "<text x='%d' y='%d' text-anchor='%s'>%s</text>%n",
                x, y, anchor, text.replace("&", "&amp;").replace("<", "&lt;"));
    }

    private static String box(int x, int y, int width, int height, String colour) {
        return format("<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>%n", x, y, width, height, colour);
    }

    @FormatMethod
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
