package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Setup;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Tuning;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import org.jspecify.annotations.Nullable;

/** One run of a benchmark: the broker that both sides use, the options, and the scorecard. */
public final class Run implements AutoCloseable {
    /** See {@code bin/bench --help}. */
    public record Options(List<String> parts, boolean smoke, boolean jfr, boolean noise) {
        /** What the summary must say, so that it is not taken for that of a full run. */
        public String caveats(List<String> allParts) {
            return (parts.containsAll(allParts) ? "" : " --only " + String.join(",", parts))
                    + (smoke ? " --smoke" : "")
                    + (jfr ? " --jfr" : "")
                    + (noise ? " --noise" : "");
        }
    }

    /** A measurement that is the same code for either side. */
    public interface Trial<T> {
        T of(Flavor flavor) throws Exception;
    }

    private final Options options;
    private final Scorecard scorecard;
    private final Standalone pulsar;
    private @Nullable Recording recording;

    private Run(Options options, Scorecard scorecard, Standalone pulsar) {
        this.options = options;
        this.scorecard = scorecard;
        this.pulsar = pulsar;
    }

    public static Run start(Benchmark benchmark, Options options, Scorecard scorecard) throws Exception {
        scorecard.note("%d cores, %s %s, Java %s"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.version()));
        Setup<Standalone> setup = setup().withNar(!options.noise());
        benchmark.configure(setup);
        Run run = new Run(options, scorecard, setup.start());
        if (options.jfr()) {
            run.startRecording();
        }
        return run;
    }

    /** The broker that every benchmark starts from. */
    public static Setup<Standalone> setup() {
        return Standalone.builder()
                .tuning(Tuning.THROUGHPUT)
                // As in Pulsar's own bookkeeper.conf. BookKeeper's bare defaults read the disk 512 bytes at a time.
                .setting("ledgerStorageClass", "org.apache.bookkeeper.bookie.storage.ldb.DbLedgerStorage")
                .setting("dbStorage_readAheadCacheBatchSize", 1_000)
                .setting("readBufferSizeBytes", 4_096)
                .under(RunDirectory.path());
    }

    public Standalone pulsar() {
        return pulsar;
    }

    public Scorecard scorecard() {
        return scorecard;
    }

    public boolean includes(String part) {
        return options.parts().contains(part);
    }

    /** A size or a count: the real one, or that of a smoke run. */
    public int scaled(int full, int smoke) {
        return options.smoke() ? smoke : full;
    }

    /** Makes a topic ready for both sides. */
    public void enable(String topic) throws Exception {
        if (!options.noise()) {
            pulsar.enable(topic);
        }
    }

    /** Runs a trial for one side and then for the other. */
    public <T> Pair<T> once(Trial<T> trial) throws Exception {
        return alternating(1, trial).get(0);
    }

    /** See {@link Pair#alternating}. */
    public <T> List<Pair<T>> alternating(int rounds, Trial<T> trial) throws Exception {
        return new Pair<>(options.noise() ? Flavor.STOCK : Flavor.OURS, Flavor.STOCK).alternating(rounds, trial::of);
    }

    @Override
    public void close() throws Exception {
        try (pulsar) {
            if (recording != null) {
                Path broker = RunDirectory.path().resolve("broker.jfr");
                Path client = RunDirectory.path().resolve("client.jfr");
                pulsar.broker().jcmd("JFR.dump", "name=bench", "filename=\"" + broker + "\"");
                recording.dump(client);
                recording.close();
                scorecard.note("%nRecorded %s and %s".formatted(broker, client));
            }
        }
    }

    private void startRecording() throws Exception {
        pulsar.broker().jcmd("JFR.start", "name=bench", "settings=profile");
        recording = new Recording(Configuration.getConfiguration("profile"));
        recording.start();
    }
}
