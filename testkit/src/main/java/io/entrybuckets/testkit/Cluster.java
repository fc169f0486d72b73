package io.entrybuckets.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.ClusterData;
import org.apache.pulsar.common.policies.data.TenantInfo;

/**
 * ZooKeeper, a bookie and two stock brokers, each in a child JVM that can be killed, frozen and restarted.
 *
 * <p>A broker that is gone loses its topics after {@link #SESSION_TIMEOUT}. Nothing else moves them unasked.
 */
public final class Cluster extends Deployment {
    public static final Duration SESSION_TIMEOUT = Duration.ofSeconds(6);

    /** Sets another timeout, which the bookie then has too. */
    public static final String SESSION_SETTING = "metadataStoreSessionTimeoutMillis";

    /** The most that its ZooKeeper grants. */
    public static final int LONGEST_SESSION_MILLIS = 120_000;

    private static final Duration MOVE_LIMIT = Duration.ofSeconds(60);
    private static final String NAME = "local";
    private static final String CONF = "server.conf";
    private static final int ZOOKEEPER_HEAP_MEGABYTES = 128;
    private static final int BOOKIE_HEAP_MEGABYTES = 384;

    /** What Pulsar answers while a bundle is on its way out, and when both brokers reach for it at once. */
    private static final Pattern BUNDLE_IN_TRANSIT = Pattern.compile("is being unloaded|Failed to acquire ownership");

    private final String zooKeeperAddress;
    private final Child zooKeeper;
    private final Child formatter;
    private final Child bookie;
    private final List<Broker> brokers;
    private final Map<String, Relay> metadataRelays = new HashMap<>();

    private Cluster(Setup<Cluster> setup) throws IOException {
        super(setup.newDirectory("cluster"));
        int zooKeeperPort = Loopback.freePort();
        zooKeeperAddress = Loopback.HOST + ":" + zooKeeperPort;
        zooKeeper = zooKeeper(setup.tuning(), zooKeeperPort);
        bookie = bookie(setup, zooKeeperAddress);
        String bookieConf = bookie.directory().resolve(CONF).toString();
        formatter = new Child(
                directory().resolve("format"),
                command(
                        Tuning.QUICK_START.jvmOptions(BOOKIE_HEAP_MEGABYTES),
                        "org.apache.bookkeeper.bookie.BookieShell",
                        "-conf",
                        bookieConf,
                        "initnewcluster"));
        brokers = List.of(broker("broker-0", setup, zooKeeperPort), broker("broker-1", setup, zooKeeperPort));
    }

    public static Setup<Cluster> builder() {
        return new Setup<>(Cluster::new);
    }

    public String zooKeeperAddress() {
        return zooKeeperAddress;
    }

    public Child zooKeeper() {
        return zooKeeper;
    }

    /** What a broker reaches ZooKeeper through, after {@link Setup#metadataRelayed}. */
    public Relay metadataRelay(Broker broker) {
        return requireNonNull(metadataRelays.get(broker.name()), "The broker has no relay to ZooKeeper");
    }

    @Override
    public void close() throws Exception {
        super.close();
        for (Relay relay : metadataRelays.values()) {
            relay.close();
        }
    }

    public Child bookie() {
        return bookie;
    }

    @Override
    public List<Broker> brokers() {
        return brokers;
    }

    @Override
    public List<Child> children() {
        return List.of(zooKeeper, bookie, brokers.get(0), brokers.get(1));
    }

    /** What ZooKeeper's own shell prints for a node, log lines included. */
    public String metadata(String path) throws Exception {
        return shell("get", path);
    }

    /** The names of a node's children, as ZooKeeper's own shell prints them, log lines included. */
    public String metadataChildren(String path) throws Exception {
        return shell("ls", path);
    }

    private String shell(String verb, String path) throws Exception {
        Child shell = new Child(
                Files.createTempDirectory(directory(), "shell-"),
                command(
                        Tuning.QUICK_START.jvmOptions(ZOOKEEPER_HEAP_MEGABYTES),
                        "org.apache.zookeeper.ZooKeeperMain",
                        "-server",
                        zooKeeperAddress,
                        verb,
                        path));
        shell.runToEnd();
        return shell.log();
    }

    public Broker other(Broker broker) {
        return brokers.get(broker.equals(brokers.get(0)) ? 1 : 0);
    }

    /** The broker that serves a segment. Asking makes one take it, if none has. */
    public Broker owner(String topic, long segmentId) throws Exception {
        AtomicReference<String> found = new AtomicReference<>("");
        Await.until("segment " + segmentId + " of " + topic + " has an owner", MOVE_LIMIT, () -> {
            try {
                found.set(
                        isClassic(topic)
                                ? admin().topics()
                                        .getStats(segmentName(topic, segmentId))
                                        .getOwnerBroker()
                                : topics().getSegmentStats(topic, segmentId).getOwnerBroker());
                return true;
            } catch (PulsarAdminException failure) {
                if (BUNDLE_IN_TRANSIT
                        .matcher(String.valueOf(failure.getMessage()))
                        .find()) {
                    return false;
                }
                throw failure;
            }
        });
        String id = found.get();
        return brokers.stream()
                .filter(broker -> broker.id().equals(id))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No broker of this cluster is " + id));
    }

    /** Moves the bundle that holds a segment, and with it the bundle's other topics, unless it is there already. */
    public void move(String topic, long segmentId, Broker destination) throws Exception {
        // The destination is only a hint to the load manager, which a client's lookup at the same moment can beat.
        String namespace = TopicName.get(topic).getNamespace();
        Await.until("segment " + segmentId + " of " + topic + " is on " + destination.name(), MOVE_LIMIT, () -> {
            if (!owner(topic, segmentId).equals(destination)) {
                admin().namespaces().unloadNamespaceBundle(namespace, bundle(topic, segmentId), destination.id());
            }
            return owner(topic, segmentId).equals(destination);
        });
    }

    @Override
    void boot() throws Exception {
        zooKeeper.start();
        // Pulsar's own set-up tool needs a jar that is not published, so this does its work in two parts.
        formatter.runToEnd();
        deleteTree(formatter.directory());
        List<Child> servers = List.of(bookie, brokers.get(0), brokers.get(1));
        for (Child server : servers) {
            server.launch();
        }
        for (Child server : servers) {
            server.awaitReady();
        }
        createNamespaces(admin());
        for (Broker broker : brokers) {
            broker.awaitAnswer("/admin/v2/brokers/health", "ok");
        }
    }

    private void createNamespaces(PulsarAdmin admin) throws Exception {
        admin.clusters()
                .createCluster(
                        NAME,
                        ClusterData.builder()
                                .serviceUrl(webUrl())
                                .brokerServiceUrl(serviceUrl())
                                .build());
        TenantInfo tenant = TenantInfo.builder().allowedClusters(Set.of(NAME)).build();
        admin.tenants().createTenant("public", tenant);
        admin.tenants().createTenant("pulsar", tenant);
        admin.namespaces().createNamespace("public/default");
        admin.namespaces().createNamespace("pulsar/system");
    }

    private Child zooKeeper(Tuning tuning, int port) throws IOException {
        Child server = new Server(
                directory().resolve("zookeeper"),
                command(
                        tuning.jvmOptions(ZOOKEEPER_HEAP_MEGABYTES),
                        "org.apache.zookeeper.server.ZooKeeperServerMain",
                        "./" + CONF),
                port);
        Conf.write(
                server.directory().resolve(CONF),
                Map.of(
                        "dataDir",
                        server.directory().resolve("data").toString(),
                        "clientPort",
                        Integer.toString(port),
                        "clientPortAddress",
                        Loopback.HOST,
                        "tickTime",
                        "1000",
                        "maxSessionTimeout",
                        Integer.toString(LONGEST_SESSION_MILLIS),
                        "forceSync",
                        "no",
                        "admin.enableServer",
                        "false"));
        return server;
    }

    private Child bookie(Setup<Cluster> setup, String zooKeeperAddress) throws IOException {
        int port = Loopback.freePort();
        Child server = new Server(
                directory().resolve("bookie"),
                command(
                        setup.tuning().jvmOptions(BOOKIE_HEAP_MEGABYTES),
                        "org.apache.bookkeeper.server.Main",
                        "-c",
                        CONF),
                port);
        Map<String, String> settings = new HashMap<>(Conf.bookie());
        settings.put("metadataServiceUri", "zk+null://" + zooKeeperAddress + "/ledgers");
        settings.put("bookiePort", Integer.toString(port));
        settings.put("journalDirectories", server.directory().resolve("journal").toString());
        settings.put("ledgerDirectories", server.directory().resolve("ledgers").toString());
        // A bookie that restarts after a kill waits for its old session to expire.
        settings.put(
                "zkTimeout", setup.settings().getOrDefault(SESSION_SETTING, Long.toString(SESSION_TIMEOUT.toMillis())));
        Conf.write(server.directory().resolve(CONF), settings);
        return server;
    }

    private Broker broker(String name, Setup<Cluster> setup, int zooKeeperPort) throws IOException {
        int port = zooKeeperPort;
        if (setup.isMetadataRelayed()) {
            Relay relay = new Relay(zooKeeperPort);
            metadataRelays.put(name, relay);
            port = relay.port();
        }
        return new Broker(
                directory().resolve(name),
                setup,
                Map.of(
                        "clusterName",
                        NAME,
                        "metadataStoreUrl",
                        "zk:" + Loopback.HOST + ":" + port,
                        SESSION_SETTING,
                        Long.toString(SESSION_TIMEOUT.toMillis()),
                        // So that a send retried across a failover is not mistaken for a redelivery.
                        "brokerDeduplicationEnabled",
                        "true",
                        "loadBalancerSheddingEnabled",
                        "false",
                        "loadBalancerAutoBundleSplitEnabled",
                        "false"),
                List.of("org.apache.pulsar.PulsarBrokerStarter", "-c", Broker.CONF));
    }

    private static Child.Command command(List<String> jvmOptions, String... main) throws IOException {
        return new Child.Command(Built.brokerClassPath(), jvmOptions, List.of(main));
    }

    /** A child that is ready when its port is open. */
    private static final class Server extends Child {
        private final int port;

        Server(Path directory, Command command, int port) throws IOException {
            super(directory, command);
            this.port = port;
        }

        @Override
        void awaitReady() throws Exception {
            awaitWhileAlive("listens on port " + port, () -> Loopback.accepts(port));
        }
    }
}
