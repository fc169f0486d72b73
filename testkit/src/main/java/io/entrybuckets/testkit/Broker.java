package io.entrybuckets.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.api.AuthenticationFactory;
import org.apache.pulsar.client.api.PulsarClientException;
import org.jspecify.annotations.Nullable;

/** A stock broker in a child JVM. All it has of ours is the NAR in {@code protocols/} and one setting. */
public final class Broker extends Child {
    static final String CONF = "broker.conf";

    private static final int HEAP_MEGABYTES = 768;
    private static final Duration REQUEST_LIMIT = Duration.ofSeconds(60);
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NORMAL)
            .build();

    private final int servicePort = Loopback.freePort();
    private final int webPort = Loopback.freePort();
    private final int tlsServicePort = Loopback.freePort();
    private final int tlsWebPort = Loopback.freePort();
    private final int externalWebPort = Loopback.freePort();
    private final Map<String, String> settings = new HashMap<>();
    private final Setup<?> setup;
    private final @Nullable Relay relay;
    private boolean withNar;
    private @Nullable Path otherNar;
    private @Nullable PulsarAdmin admin;

    Broker(Path directory, Setup<?> setup, Map<String, String> defaults, List<String> main) throws IOException {
        super(
                directory,
                new Command(
                        setup.version().jdk(),
                        setup.version().classPath(),
                        setup.brokerJvmOptions(HEAP_MEGABYTES),
                        main));
        this.setup = setup;
        this.withNar = setup.hasNar();
        this.otherNar = setup.otherNar();
        settings.put("advertisedAddress", Loopback.HOST);
        settings.put("bindAddress", Loopback.HOST);
        settings.put("brokerServicePort", Integer.toString(servicePort));
        settings.put("webServicePort", Integer.toString(webPort));
        settings.put("managedLedgerDefaultEnsembleSize", "1");
        settings.put("managedLedgerDefaultWriteQuorum", "1");
        settings.put("managedLedgerDefaultAckQuorum", "1");
        settings.put("defaultNumberOfNamespaceBundles", "4");
        settings.put("narExtractionDirectory", directory().resolve("unpacked").toString());
        setup.certificate()
                .ifPresent(certificate -> settings.putAll(Map.of(
                        "brokerServicePortTls",
                        Integer.toString(tlsServicePort),
                        "webServicePortTls",
                        Integer.toString(tlsWebPort),
                        "tlsCertificateFilePath",
                        certificate.file().toString(),
                        "tlsKeyFilePath",
                        certificate.keyFile().toString(),
                        "brokerClientTlsEnabled",
                        "true",
                        "brokerClientTrustCertsFilePath",
                        certificate.file().toString())));
        relay = setup.isRelayed() ? new Relay(servicePort) : null;
        if (relay != null) {
            settings.put("advertisedListeners", "relay:pulsar://" + Loopback.HOST + ":" + relay.port());
            settings.put("internalListenerName", "relay");
        }
        if (setup.hasExternalListener()) {
            settings.merge("advertisedListeners", "external:" + externalWebUrl(), (one, other) -> one + "," + other);
            settings.put("bindAddresses", "external:" + externalWebUrl());
            settings.putIfAbsent("internalListenerName", "internal");
        }
        settings.putAll(defaults);
        settings.putAll(setup.settings());
    }

    public PulsarVersion version() {
        return setup.version();
    }

    /** The name that Pulsar's stats and load manager know it by. */
    public String id() {
        return Loopback.HOST + ":" + webPort;
    }

    public String serviceUrl() {
        return "pulsar://" + Loopback.HOST + ":" + (relay == null ? servicePort : relay.port());
    }

    /** What all clients connect through, after {@link Setup#relayed}. */
    public Relay relay() {
        return requireNonNull(relay, "The broker has no relay");
    }

    public String webUrl() {
        return "http://" + id();
    }

    /** Open only after {@link Setup#withExternalListener}. */
    public String externalWebUrl() {
        return "http://" + Loopback.HOST + ":" + externalWebPort;
    }

    /** Open only after {@link Setup#tls}, as is {@link #tlsWebUrl}. */
    public String tlsServiceUrl() {
        return "pulsar+ssl://" + Loopback.HOST + ":" + tlsServicePort;
    }

    public String tlsWebUrl() {
        return "https://" + Loopback.HOST + ":" + tlsWebPort;
    }

    /** An admin client that asks this broker first. It belongs to the broker: do not close it. */
    public synchronized PulsarAdmin admin() throws PulsarClientException {
        if (admin == null) {
            var builder = PulsarAdmin.builder().serviceHttpUrl(webUrl());
            setup.adminToken().ifPresent(token -> builder.authentication(AuthenticationFactory.token(token)));
            admin = builder.build();
        }
        return admin;
    }

    /** Sends a request without a body to a path such as {@code /metrics/}, and follows redirects. */
    public HttpResponse<String> http(String method, String path) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(webUrl() + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(REQUEST_LIMIT);
        setup.adminToken().ifPresent(token -> request.header("Authorization", "Bearer " + token));
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** Adds up the first group of each match in what the broker gives Prometheus. */
    public double sumOfMetrics(Pattern line) throws IOException, InterruptedException {
        return line.matcher(http("GET", "/metrics/").body())
                .results()
                .mapToDouble(match -> Double.parseDouble(match.group(1)))
                .sum();
    }

    /** Whether to load the NAR, from the next start on. */
    public Broker withNar(boolean load) {
        withNar = load;
        otherNar = null;
        return this;
    }

    /** Loads another NAR than the built one, from the next start on. */
    public Broker withNar(Path nar) {
        withNar = true;
        otherNar = nar;
        return this;
    }

    /** Changes a line of broker.conf, from the next start on. */
    public Broker setting(String name, Object value) {
        settings.put(name, value.toString());
        return this;
    }

    @Override
    void launch() throws IOException {
        Map<String, String> conf = new HashMap<>(settings);
        Path installed =
                Files.createDirectories(directory().resolve("protocols")).resolve("entry-buckets.nar");
        if (withNar) {
            Files.copy(otherNar == null ? Built.nar() : otherNar, installed, StandardCopyOption.REPLACE_EXISTING);
            conf.putIfAbsent("messagingProtocols", "entry-buckets");
        } else {
            Files.deleteIfExists(installed);
        }
        Conf.write(directory().resolve(CONF), conf);
        super.launch();
    }

    @Override
    void awaitReady() throws Exception {
        awaitAnswer("/admin/v2/brokers/ready", "ok");
    }

    void awaitAnswer(String path, String expected) throws Exception {
        awaitWhileAlive("answers " + path, () -> {
            try {
                HttpResponse<String> response = http("GET", path);
                return response.statusCode() == 200 && response.body().contains(expected);
            } catch (IOException notListeningYet) {
                return false;
            }
        });
    }

    synchronized void closeHelpers() throws IOException {
        if (relay != null) {
            relay.close();
        }
        if (admin != null) {
            admin.close();
            admin = null;
        }
    }
}
