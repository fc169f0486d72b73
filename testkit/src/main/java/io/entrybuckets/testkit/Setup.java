package io.entrybuckets.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The builder of a {@link Deployment}. By default its brokers load the NAR and are tuned to start quickly. */
public final class Setup<D extends Deployment> {
    interface Factory<D extends Deployment> {
        D create(Setup<D> setup) throws IOException;
    }

    private final Factory<D> factory;
    private final Map<String, String> settings = new HashMap<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private Path parent = Path.of("target", "logs");
    private Tuning tuning = Tuning.QUICK_START;
    private PulsarVersion version = PulsarVersion.UNDER_TEST;
    private boolean withNar = true;
    private boolean relayed;
    private boolean externalListener;
    private @Nullable Path otherNar;
    private boolean metadataRelayed;
    private @Nullable String adminToken;
    private @Nullable Certificate certificate;

    Setup(Factory<D> factory) {
        this.factory = factory;
    }

    /** Adds a line to every broker.conf. */
    public Setup<D> setting(String name, Object value) {
        settings.put(name, value.toString());
        return this;
    }

    /** Adds options to every broker's JVM. */
    public Setup<D> jvmOptions(String... options) {
        jvmOptions.addAll(List.of(options));
        return this;
    }

    public Setup<D> withNar(boolean load) {
        withNar = load;
        return this;
    }

    /** Has brokers start with another NAR than the built one. */
    public Setup<D> withNar(Path nar) {
        withNar = true;
        otherNar = nar;
        return this;
    }

    public Setup<D> version(PulsarVersion value) {
        version = value;
        return this;
    }

    public Setup<D> tuning(Tuning value) {
        tuning = value;
        return this;
    }

    /** Has brokers track every Netty buffer, and log {@code LEAK:} for one that is collected without a release. */
    public Setup<D> detectLeaks() {
        // BookKeeper sets Netty's level again from its own setting, and a standalone shares a JVM with its bookie.
        // A stack trace for every read of a buffer would find no more leaks, and is too slow for the tests' traffic.
        return jvmOptions(
                        "-Dio.netty.leakDetection.level=paranoid",
                        "-Dio.netty.leakDetection.acquireAndReleaseOnly=true")
                .setting("allocatorLeakDetectionPolicy", "Paranoid");
    }

    /** A superuser's token for the admin clients, when the settings turn authentication on. */
    public Setup<D> adminToken(String token) {
        adminToken = token;
        return this;
    }

    /** Opens TLS ports beside the plain ones, and has the brokers use those among themselves. */
    public Setup<D> tls(Certificate value) {
        certificate = value;
        return this;
    }

    /** Has each broker advertise a {@link Relay} in place of its own service port. */
    public Setup<D> relayed() {
        relayed = true;
        return this;
    }

    /** Gives each broker a second web port, which it advertises under a listener of its own. Only for Pulsar 5. */
    public Setup<D> withExternalListener() {
        externalListener = true;
        return this;
    }

    /** Has each broker of a cluster reach ZooKeeper through a {@link Relay} of its own. */
    public Setup<D> metadataRelayed() {
        metadataRelayed = true;
        return this;
    }

    /** Where the deployment makes its directory; {@code target/logs} by default. */
    public Setup<D> under(Path directory) {
        parent = directory;
        return this;
    }

    /** Starts every process, and returns when topics can be created in {@code public/default}. */
    public D start() throws Exception {
        D deployment = factory.create(this);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(deployment)));
        try {
            deployment.boot();
            return deployment;
        } catch (Exception failure) {
            try (deployment) {
                throw failure;
            }
        }
    }

    private static void cleanUp(Deployment deployment) {
        try {
            deployment.killAndDeleteData();
        } catch (Exception failure) {
            System.err.println("Could not clean up " + deployment.directory() + ": " + failure);
        }
    }

    Path newDirectory(String kind) throws IOException {
        return Files.createTempDirectory(Files.createDirectories(parent), kind + "-")
                .toAbsolutePath();
    }

    List<String> brokerJvmOptions(int heapMegabytes) {
        List<String> options = new ArrayList<>(tuning.jvmOptions(heapMegabytes));
        options.addAll(jvmOptions);
        return options;
    }

    PulsarVersion version() {
        return version;
    }

    Tuning tuning() {
        return tuning;
    }

    Map<String, String> settings() {
        return settings;
    }

    boolean hasNar() {
        return withNar;
    }

    @Nullable
    Path otherNar() {
        return otherNar;
    }

    Optional<String> adminToken() {
        return Optional.ofNullable(adminToken);
    }

    Optional<Certificate> certificate() {
        return Optional.ofNullable(certificate);
    }

    boolean hasExternalListener() {
        return externalListener;
    }

    boolean isMetadataRelayed() {
        return metadataRelayed;
    }

    boolean isRelayed() {
        return relayed;
    }
}
