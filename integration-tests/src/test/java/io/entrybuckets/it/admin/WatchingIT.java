package io.entrybuckets.it.admin;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Cluster;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Worker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.AuthenticationFactory;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real browser and a real Prometheus watch two brokers that ask for tokens. The browser speaks TLS. */
@Tag("slow")
class WatchingIT {
    private static final String PAGE = "/admin/v2/entry-buckets/page";
    private static final String MARKUP = "<img src=x onerror=alert(1)>\"'größe";

    @AutoClose
    private static SecuredCluster cluster;

    private static Cluster pulsar;

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final Checker checker = new Checker(1_000);

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        cluster = SecuredCluster.start(directory);
        pulsar = cluster.pulsar();
    }

    @AfterEach
    void closeWhatTheTestOpened() throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
    }

    @Test
    void thePageFollowsTheGroupAndLocatesAKey() throws Exception {
        Browser browser = own(new Browser());
        String topic = "topic://public/default/orders";
        pulsar.createTopic(topic, 2, 4);
        pulsar.enable(topic);
        pulsar.move(topic, 0, pulsar.brokers().get(1));
        PulsarClient client = client();
        join(client, topic, "billing", "billing-1");
        own(Publisher.to(client, topic, checker)).start(400);

        browser.open(pulsar.brokers().get(0).tlsWebUrl() + PAGE + "#topic=orders");
        signIn(browser);
        browser.awaitTexts(".ring .number", numbers -> assertThat(numbers).containsExactly("1", "1"));
        browser.awaitText("#verdict", "No lane is held up");

        join(client, topic, "billing", "billing-2");
        browser.awaitTexts(".ring .number", numbers -> assertThat(numbers).containsExactlyInAnyOrder("1", "2"));
        browser.awaitText("#handovers tbody tr:first-child", "billing-1", "billing-2", "reassigned");

        Worker stalling = join(client, topic, "billing", "billing-3");
        join(client, topic, "billing", "billing-4");
        join(client, topic, "billing", "billing-5");
        browser.awaitTexts(".ring .number", numbers -> assertThat(numbers).contains("1", "2", "3", "4", "5"));
        browser.awaitTexts(
                "#lanes tbody td:last-child", states -> assertThat(states).containsOnly("flowing"));
        checker.awaitFirstDeliveries(checker.published() + 2L * checker.keys(), Duration.ofSeconds(60));
        stalling.pause();
        String key = Payload.keyName(keyOf("billing-3"));
        browser.submit("key", key);
        browser.awaitText("#located", key, "%04x".formatted(KeyHash.of(key)), "billing-3", "no ack");
        browser.awaitText("#verdict", "billing-3 is stuck");
        assertThat(browser.texts(".ring .marker")).hasSize(1);
        assertThat(browser.texts(".ring .stripes"))
                .as("what tells a waiting lane without colour")
                .isNotEmpty();
        browser.screenshot(Path.of("target", "live-page.png"));

        join(client, topic, "billing", MARKUP + "\n");
        browser.submit("key", MARKUP + "/&#");
        browser.awaitText("#members", MARKUP + "\\n");
        browser.awaitText("#located", MARKUP + "/&#", "%04x".formatted(KeyHash.of(MARKUP + "/&#")));
        assertThat(browser.texts("main img")).isEmpty();
        assertThat(browser.errors()).isEmpty();

        browser.submit("topic", "no-such-topic");
        browser.awaitText("#notice", "no-such-topic does not exist");
        assertThat(browser.texts(".ring")).isEmpty();
    }

    @Test
    void thePageShowsAStockConsumerThatIsStuck() throws Exception {
        Browser browser = own(new Browser());
        String topic = pulsar.createClassicTopic(0);
        pulsar.enableKeyShared(topic);
        var client = own(org.apache.pulsar.client.api.PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .authentication(AuthenticationFactory.token(cluster.tokens().of(Tokens.SUPERUSER)))
                .build());
        own(KeySharedWorker.consumer(client, topic, "billing")
                .consumerName("python-1")
                .subscribe());
        own(new Publisher(Publisher.classicProducer(client, topic).create(), checker))
                .publish(100);

        browser.open(pulsar.brokers().get(0).tlsWebUrl() + PAGE + "#topic=" + topic);
        signIn(browser);

        browser.awaitText("#verdict", "python-1 is stuck", "acknowledged no message");
    }

    private static void signIn(Browser browser) throws Exception {
        browser.awaitText("#notice", "asks for a token");
        browser.submit("token", Tokens.withNewKey().of(Tokens.SUPERUSER));
        browser.awaitText("#notice", "does not accept this token");
        browser.submit("token", cluster.tokens().of("stranger"));
        browser.awaitText("#notice", "Role 'stranger' may not");
        assertThat(browser.texts(".ring")).isEmpty();
        browser.submit("token", " token:" + cluster.tokens().of(SecuredCluster.CONSUMER));
        // Until then, the page goes on asking with the token before.
        browser.awaitTexts(".ring", rings -> assertThat(rings).isNotEmpty());
        assertThat(browser.errors()).isNotEmpty().allMatch(error -> error.matches(".*status of 40[13].*"));
    }

    @Test
    void thePageAllowsNothingFromElsewhere() throws Exception {
        assertThat(pulsar.brokers().get(0).http("GET", PAGE + "/").headers().firstValue("Content-Security-Policy"))
                .hasValueSatisfying(policy -> assertThat(policy)
                        .contains("default-src 'none'", "frame-ancestors 'none'")
                        .doesNotContain("unsafe", "*", "http"));
    }

    @Test
    void prometheusScrapesBothBrokersAndNoticesAStuckMember(@TempDir Path directory) throws Exception {
        Prometheus prometheus = own(new Prometheus(pulsar, directory));
        String topic = pulsar.createEnabledTopic(1, 4);
        // No backslash: Pulsar leaves it unescaped in its own lines, and Prometheus then refuses the whole scrape.
        String subscription = MARKUP;
        PulsarClient client = client();
        join(client, topic, subscription, "stuck").pause();
        own(Publisher.to(client, topic, checker)).publish(500);

        prometheus.awaitSeries("count(pulsar_entry_buckets_info) == 2");
        JsonNode lag = prometheus.awaitSeries("pulsar_entry_buckets_lag_messages{topic='" + topic + "'} == 500");
        assertThat(lag.at("/metric/subscription").asText()).isEqualTo(subscription);
        for (Broker broker : pulsar.brokers()) {
            // Pulsar's own lines do not pass promtool's rules of style.
            String ours = broker.http("GET", "/metrics/")
                    .body()
                    .lines()
                    .filter(line -> line.contains("pulsar_entry_buckets_"))
                    .collect(joining("\n", "", "\n"));
            Prometheus.promtool(ours, "check", "metrics");
        }
        prometheus.awaitSeries("ALERTS{alertname='EntryBucketsMemberStuck', topic='" + topic + "'}");
    }

    @Test
    void eachAlertFiresForItsOwnTroubleAlone() throws Exception {
        Prometheus.promtool("", "check", "rules", Prometheus.RULES.toString());
        Prometheus.promtool("", "test", "rules", "src/test/resources/prometheus/alerts-test.yml");
    }

    private PulsarClient client() throws Exception {
        return own(cluster.client(Tokens.SUPERUSER));
    }

    private Worker join(PulsarClient client, String topic, String subscription, String name) throws Exception {
        return own(Worker.start(
                Worker.consumer(client, topic, subscription).consumerName(name).subscribe(), checker.consumer(name)));
    }

    /** Returns a key whose last message this consumer has handled. */
    private int keyOf(String name) {
        return IntStream.range(0, checker.keys())
                .filter(key -> checker.holder(key)
                        .filter(tally -> tally.name().equals(name))
                        .isPresent())
                .findFirst()
                .orElseThrow();
    }

    private <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }
}
