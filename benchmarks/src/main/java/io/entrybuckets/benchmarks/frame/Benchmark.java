package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Setup;
import java.util.List;

/** One name that {@code bin/bench} takes. */
public interface Benchmark {
    /** The names that {@code --only} takes. */
    List<String> parts();

    /** Changes the broker that both sides will use. */
    default void configure(Setup<?> broker) {}

    /** Measures the parts that the run includes, and puts the figures on its scorecard. */
    void measure(Run run) throws Exception;
}
