package io.entrybuckets.testkit;

import java.util.List;

/** What a child JVM is tuned for. */
public enum Tuning {
    /** Tests: no optimizing compiler and no collector threads to compete with start-up. */
    QUICK_START,
    /** Benchmarks: the JVM's full compiler and G1, with a heap that does not grow in mid-round. */
    THROUGHPUT;

    List<String> jvmOptions(int heapMegabytes) {
        return switch (this) {
            case QUICK_START ->
                List.of(
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xms" + heapMegabytes / 2 + "m",
                        "-Xmx" + heapMegabytes + "m");
            case THROUGHPUT ->
                List.of("-XX:+UseG1GC", "-Xms" + 2 * heapMegabytes + "m", "-Xmx" + 2 * heapMegabytes + "m");
        };
    }
}
