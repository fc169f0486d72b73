package io.entrybuckets.admin.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.pulsar.client.impl.auth.AuthenticationDisabled;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** Flags, settings, and the answers that a healthy broker never gives. A stub server stands in for the network. */
class MainTest {
    private static final String TOKEN_PLUGIN = "org.apache.pulsar.client.impl.auth.AuthenticationToken";
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final List<HttpServer> servers = new ArrayList<>();

    @TempDir
    Path directory;

    private record Result(int exitCode, String out, String err) {
        void assertFailure(int expectedCode, String... words) {
            assertThat(err).hasLineCount(1).contains(words);
            assertThat(exitCode).isEqualTo(expectedCode);
        }

        void assertSuccess() {
            assertThat(err).isEmpty();
            assertThat(exitCode).isZero();
        }
    }

    @AfterEach
    void stopServers() {
        servers.forEach(server -> server.stop(0));
    }

    @Test
    void helpHasAnExampleAndNeedsNoBroker() {
        assertThat(run("--help").out()).contains("Example: entry-buckets --admin-url", "Exit codes:", "disable");
        assertThat(run("status", "--help").out()).contains("Example: entry-buckets status", "--json");
    }

    @Test
    void aMistakeOnTheCommandLineIsOneSentence() throws Exception {
        String url = serve(204, "");

        run().assertFailure(2, "subcommand", "--help");
        run("enable").assertFailure(2, "<topic>", "entry-buckets enable --help");
        run("enable", "a", "b\nc").assertFailure(2, "b\\u000ac");
        run("enable", "orders").assertFailure(2, "No broker was named", "--admin-url");
        run("enable", "orders", "--admin-url", url.replace("http", "pulsar")).assertFailure(2, "web address");
        run("enable", "orders", "--admin-url", url.replace("http://", "")).assertFailure(2, "web address");
        run("enable", "orders", "--admin-url", url, "--request-timeout=0").assertFailure(2, "--request-timeout");
        run("enable", "orders", "--admin-url", url, "--auth-plugin=no.Such")
                .assertFailure(2, "'no.Such' is not on the class path");
        run("enable", "orders", "--admin-url", url, "--auth-plugin", TOKEN_PLUGIN)
                .assertFailure(2, "needs parameters");
        run("enable", "orders", "--admin-url", url, "--auth-params=token:x").assertFailure(2, "no plugin");
        assertThat(requests).isEmpty();
    }

    @Test
    void aFlagOverridesItsLineInClientConf() throws Exception {
        String conf = conf("webServiceUrl=" + serve(204, "") + "/", "authPlugin=" + TOKEN_PLUGIN, "authParams=token:a");

        run("--config", conf, "enable", "orders").assertSuccess();
        run("disable", "acme/shop/a b", "--config", conf, "--auth-params", "token:b")
                .assertSuccess();

        assertThat(requests)
                .containsExactly(
                        "PUT /admin/v2/entry-buckets/topic/public/default/orders Bearer a",
                        "DELETE /admin/v2/entry-buckets/topic/acme/shop/a+b Bearer b");
    }

    @Test
    void aBadSettingIsNamed() throws Exception {
        String url = "webServiceUrl=" + serve(204, "");

        run("--config", conf("# empty"), "enable", "x").assertFailure(2, "client.conf has no webServiceUrl");
        run("--config", conf(url, "tlsAllowInsecureConnection=perhaps"), "enable", "x")
                .assertFailure(2, "perhaps", "client.conf");
        run(
                        "--config",
                        conf(url, "authPlugin=" + TOKEN_PLUGIN, "authParams=" + directory.toUri() + "gone"),
                        "enable",
                        "x")
                .assertFailure(4, "credentials cannot be loaded", "gone");
        assertThat(requests).isEmpty();
    }

    @Test
    void aBrokerThatIsDownIsReportedUnlessAnotherInTheUrlAnswers() throws Exception {
        try (Socket notListening = new Socket()) {
            notListening.bind(ANY_PORT);
            String down = "http://127.0.0.1:" + notListening.getLocalPort();

            run("--admin-url", down, "enable", "x").assertFailure(5, "Cannot reach a broker at " + down, "refused");
            run("--admin-url", serve(204, "").replace("http://", down + ","), "enable", "x")
                    .assertSuccess();
        }
    }

    @Test
    void aBrokerThatNeverAnswersIsGivenUpOn() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 8, ANY_PORT.getAddress())) {
            run("--admin-url", "http://127.0.0.1:" + silent.getLocalPort(), "--request-timeout=1", "status", "x")
                    .assertFailure(5, "no answer in 1 s");
        }
    }

    @Test
    void someOtherWebServerIsNotMistakenForABroker() throws Exception {
        run("--admin-url", serve(200, "<html>"), "enable", "x").assertFailure(1, "unexpected HTTP 200");
        run("--admin-url", serve(200, "<html>"), "status", "x").assertFailure(1, "not a topic's status");
        run("--admin-url", serve(200, "{}"), "status", "x").assertFailure(1, "not a topic's status");
    }

    @Test
    void aStatusWithAHoleFailsAfterItIsPrinted() throws Exception {
        String url = serve(200, """
            {"topic": "t", "segments": [{"id": 3, "subscriptions": [], "error": "Its owner is down."}]}""");

        run("--admin-url", url, "status", "x").assertFailure(7, "Segment 3: Its owner is down.");
    }

    @Test
    void tlsChecksTheCertificateAndTheNameUnlessToldNotTo() throws Exception {
        Path pem = directory.resolve("trusted.pem");
        String url = "--admin-url=" + serveTlsUnderAnotherName(pem);
        String trust = "--tls-trust-cert-path=" + pem;

        run(url, "enable", "x").assertFailure(5, "TLS with https://", "--tls-trust-cert-path");
        run(url, trust, "enable", "x").assertFailure(5, "TLS with https://", "127.0.0.1");
        assertThat(requests).isEmpty();

        run(url, trust, "--tls-enable-hostname-verification=false", "enable", "x")
                .assertSuccess();
        run(url, "--config", conf("tlsEnableHostnameVerification=false"), "--tls-allow-insecure", "enable", "x")
                .assertSuccess();
    }

    @Test
    void noLibrarysLogReachesTheTerminal() throws Exception {
        Path output = directory.resolve("output");
        ProcessBuilder command = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "-Dio.netty.noUnsafe=true",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "--admin-url=" + serve(204, ""),
                        "--auth-plugin=" + NoisyPlugin.class.getName(),
                        "enable",
                        "x")
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        // It would find a client.conf there, and a JVM announces the options that it finds there.
        command.environment().clear();

        Process process = command.start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
        } finally {
            process.destroyForcibly();
        }

        assertThat(Files.readAllLines(output))
                .containsExactly(NoisyPlugin.DONE, "Enabled entry-buckets on topic://public/default/x.");
    }

    /** Logs in each of the ways that the command's libraries do. */
    public static final class NoisyPlugin extends AuthenticationDisabled {
        static final String DONE = "The plugin has logged.";
        private static final long serialVersionUID = 1;

        public NoisyPlugin() {
            InternalLoggerFactory.getInstance(NoisyPlugin.class).warn("through Netty");
            Logger.getLogger("noisy").severe("through java.util.logging");
            System.getLogger("noisy").log(System.Logger.Level.ERROR, "through the platform");
            LoggerFactory.getLogger(NoisyPlugin.class).error("through SLF4J");
            System.out.println(DONE);
        }
    }

    private static Result run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Main.commandLine(Map.of())
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new Result(exitCode, out.toString(), err.toString());
    }

    private String conf(String... lines) throws IOException {
        return Files.write(directory.resolve("client.conf"), List.of(lines)).toString();
    }

    private String serve(int status, String body) throws IOException {
        return "http://" + start(HttpServer.create(ANY_PORT, 0), status, body);
    }

    private String serveTlsUnderAnotherName(Path pem) throws Exception {
        String password = "password";
        Path file = directory.resolve("keys.p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=elsewhere",
                        "-storepass",
                        password,
                        "-keystore",
                        file.toString())
                .start();
        assertThat(keytool.waitFor()).isZero();
        KeyStore keys = KeyStore.getInstance(file.toFile(), password.toCharArray());
        String certificate = Base64.getMimeEncoder()
                .encodeToString(keys.getCertificate("mykey").getEncoded());
        Files.write(pem, List.of("-----BEGIN CERTIFICATE-----", certificate, "-----END CERTIFICATE-----"));

        KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(keys, password.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(managers.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(ANY_PORT, 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return "https://" + start(server, 204, "");
    }

    private String start(HttpServer server, int status, String body) {
        server.createContext("/", exchange -> {
            requests.add(String.join(
                    " ",
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().toString(),
                    exchange.getRequestHeaders().getFirst("Authorization")));
            exchange.sendResponseHeaders(status, body.isEmpty() ? -1 : 0);
            if (!body.isEmpty()) {
                exchange.getResponseBody().write(body.getBytes(UTF_8));
            }
            exchange.close();
        });
        server.start();
        servers.add(server);
        return "127.0.0.1:" + server.getAddress().getPort();
    }
}
