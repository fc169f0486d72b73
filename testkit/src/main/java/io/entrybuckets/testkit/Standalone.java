package io.entrybuckets.testkit;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Stock {@code pulsar standalone}: a broker, a bookie and a metadata store in one child JVM. */
public final class Standalone extends Deployment {
    private final Broker broker;

    private Standalone(Setup<Standalone> setup) throws IOException {
        super(setup.newDirectory("standalone"));
        Map<String, String> settings = new HashMap<>(Conf.bookie());
        settings.put("clusterName", "standalone");
        List<String> main = List.of(
                "org.apache.pulsar.PulsarStandaloneStarter",
                "--config=" + Broker.CONF,
                // Relative, because Pulsar's default is absolute and is not a valid URI if the path has a space.
                "--metadata-url=rocksdb:data/metadata",
                "--no-functions-worker",
                "--no-stream-storage",
                "--bookkeeper-port=" + Loopback.freePort());
        broker = new Broker(directory().resolve("broker"), setup, settings, main);
    }

    public static Setup<Standalone> builder() {
        return new Setup<>(Standalone::new);
    }

    /** The process: restart it, kill it, read its log or its CPU time. */
    public Broker broker() {
        return broker;
    }

    @Override
    public List<Broker> brokers() {
        return List.of(broker);
    }

    @Override
    public List<Child> children() {
        return List.of(broker);
    }

    @Override
    void boot() throws Exception {
        broker.start();
        // A standalone creates its namespaces after it reports ready, and pulsar/system last.
        broker.awaitAnswer("/admin/v2/tenants", "pulsar");
        broker.awaitAnswer("/admin/v2/namespaces/pulsar", "pulsar/system");
        broker.shareClasses();
    }
}
