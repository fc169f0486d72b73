package io.entrybuckets.benchmarks.soak;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.testkit.Broker;
import java.io.PrintStream;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Reads what must not grow with time, and compares the last third of a run with the middle one. The first is warm-up. */
final class Levels {
    private static final double TOLERANCE = 1.25;
    private static final int MIN_READINGS = 6;

    /** {@code slack} is what the figure swings by anyway, as segments move and members come and go. */
    private record Gauge(String name, double slack, Callable<Double> reading, List<Double> readings) {}

    private final List<Gauge> gauges = new ArrayList<>();
    private final Broker broker;
    private String scrape = "";

    Levels(Broker broker, List<Flow> flows) {
        this.broker = broker;
        add("broker heap, MB", 8, () -> metric("jvm_memory_bytes_used", "area=\"heap\"") / 1e6);
        add("broker direct memory, MB", 16, () -> metric("jvm_memory_direct_bytes_used", "") / 1e6);
        add("broker threads", 10, () -> metric("jvm_threads_current", ""));
        add(
                "client heap, MB",
                8,
                () -> (double) ManagementFactory.getMemoryMXBean()
                                .getHeapMemoryUsage()
                                .getUsed()
                        / 1e6);
        add(
                "client direct memory, MB",
                16,
                () -> ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                                .mapToDouble(pool -> (double) pool.getMemoryUsed())
                                .sum()
                        / 1e6);
        add("client threads", 10, () ->
                (double) ManagementFactory.getThreadMXBean().getThreadCount());
        add("lanes", 20, () -> {
            double lanes = 0;
            for (Flow flow : flows) {
                lanes += flow.lanes();
            }
            return lanes;
        });
    }

    int readings() {
        return gauges.get(0).readings().size();
    }

    void read() throws Exception {
        broker.jcmd("GC.run");
        scrape = broker.http("GET", "/metrics/").body();
        System.gc();
        for (Gauge gauge : gauges) {
            gauge.readings().add(gauge.reading().call());
        }
    }

    /** Prints the figures, and returns whether none is seen to grow. */
    boolean report(PrintStream out) {
        int count = readings();
        if (count < MIN_READINGS) {
            out.printf(
                    "%nLevels are NOT checked: that takes %d readings, and the run had time for %d.%n",
                    MIN_READINGS, count);
            return true;
        }
        out.printf("%n%-28s %12s %12s%n", "medians of " + count + " readings", "middle third", "last third");
        boolean level = true;
        for (Gauge gauge : gauges) {
            double middle = Pair.medianOf(gauge.readings().subList(count / 3, 2 * count / 3), Double::doubleValue);
            double last = Pair.medianOf(gauge.readings().subList(2 * count / 3, count), Double::doubleValue);
            boolean grows = last > Math.max(TOLERANCE * middle, middle + gauge.slack());
            out.printf("%-28s %12.0f %12.0f%s%n", gauge.name(), middle, last, grows ? "  GROWS" : "");
            level &= !grows;
        }
        return level;
    }

    private void add(String name, double slack, Callable<Double> reading) {
        gauges.add(new Gauge(name, slack, reading, new ArrayList<>()));
    }

    private double metric(String name, String label) {
        return scrape.lines()
                .filter(line -> line.startsWith(name + "{") && line.contains(label))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .findAny()
                .orElseThrow(() -> new IllegalStateException("The broker has no metric " + name));
    }
}
