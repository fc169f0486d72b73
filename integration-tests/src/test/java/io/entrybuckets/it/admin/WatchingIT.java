package io.entrybuckets.it.admin;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.INTEGER;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.client.EntryBuckets;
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
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.AuthenticationFactory;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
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
        browser.awaitText("#verdict", "Nothing is held up");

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
        browser.screenshot("live-page");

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

    @Test
    void theBareAddressListsWhatTheRoleMaySeeWorstFirst() throws Exception {
        Browser browser = own(new Browser());
        PulsarClient client = client();
        String well = "topic://public/default/a-well";
        String deserted = "topic://public/default/z-deserted";
        String secret = "topic://other/own/secret";
        pulsar.admin().namespaces().createNamespace("other/own");
        for (String topic : List.of(well, deserted, secret)) {
            pulsar.createTopic(topic, 1, 4);
            pulsar.enable(topic);
        }
        join(client, well, "billing", "pod");
        pulsar.topics().createSubscription(deserted, "audit", ScalableSubscriptionType.STREAM);
        own(Publisher.to(client, deserted, checker)).publish(300);

        browser.open(pulsar.brokers().get(0).tlsWebUrl() + PAGE);
        browser.awaitText("#notice", "asks for a token");
        browser.submit("token", cluster.tokens().of(SecuredCluster.CONSUMER));
        browser.awaitTexts(
                "#everything tbody tr",
                rows -> assertThat(String.join("\n", rows))
                        .containsPattern("(?s)z-deserted[^\n]*No consumer is connected.*a-well[^\n]*keeping up")
                        .doesNotContain("secret"));
        browser.screenshot("overview");

        browser.click("#everything a[href*=z-deserted]");
        browser.awaitTexts(
                "#verdict",
                texts -> assertThat(String.join("", texts))
                        .containsPattern("No consumer is connected: about \\d+ messages"));
        browser.awaitText("#rates .legend", "in unknown");
        assertThat(browser.address()).endsWith("z-deserted&subscription=audit");
        browser.submit("topic", secret);
        browser.awaitText("#notice", "may not read");
    }

    @Test
    void aSlowConsumersHistoryIsThereAtOnceAndItsLagIsAWarning() throws Exception {
        Browser browser = own(new Browser());
        PulsarClient client = client();
        String topic = pulsar.createEnabledTopic(1, 4);
        Checker few = new Checker(8);
        for (String name : List.of("billing-worker-7d9f8c6b5d-x2k4p", "billing-worker-7d9f8c6b5d-q8m7z")) {
            own(Worker.start(
                            Worker.consumer(client, topic, "billing")
                                    .consumerName(name)
                                    .subscribe(),
                            few.consumer(name)))
                    .handlerDelay(Duration.ofMillis(100));
        }
        own(Publisher.to(client, topic, few)).start(100);
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Reply.to(
                                        pulsar,
                                        "GET",
                                        Reply.path(topic) + "?history=true",
                                        "Authorization",
                                        "Bearer " + cluster.tokens().of(Tokens.SUPERUSER))
                                .json()
                                .findPath("history")
                                .size()
                        >= 3);

        browser.open(pulsar.brokers().get(0).tlsWebUrl() + PAGE + "#topic=" + topic);
        signIn(browser);
        browser.awaitText("#verdict.bad", "lag is rising");
        browser.awaitText("#verdict.bad", "The oldest message is");
        browser.awaitTexts(
                "#rates .legend",
                rates -> assertThat(rates)
                        .satisfiesExactly(
                                in -> assertThat(in).matches("in (9|10)\\d"),
                                out -> assertThat(out).matches("out [1-3]?\\d")));
        assertThat(browser.texts("#lag .legend")).singleElement().asString().matches("waiting \\d,\\d+");
        browser.awaitText("#hottest", "key-");
        browser.awaitText("#members", "billing-worker-7d9f8c6b5d-x2k4p", "billing-worker-7d9f8c6b5d-q8m7z");
        assertThat(
                        browser.run(
                                "return [...document.querySelectorAll('#members bdi')].every(name => name.scrollWidth <= name.clientWidth)"))
                .as("no name is cut")
                .isEqualTo(true);
        browser.screenshot("lagging");

        Object selected = browser.run(
                "getSelection().selectAllChildren(document.querySelector('#members bdi')); return String(getSelection())");
        List<String> then = browser.texts("#updated");
        browser.awaitTexts("#updated", now -> assertThat(now).isNotEqualTo(then));
        assertThat(browser.run("return String(getSelection())"))
                .isEqualTo(selected)
                .asString()
                .startsWith("billing-worker-");
    }

    @Test
    void theAddressHoldsTheViewAndAPauseHoldsThePage() throws Exception {
        Browser browser = own(new Browser());
        PulsarClient client = client();
        String topic = pulsar.createEnabledTopic(1, 4);
        join(client, topic, "billing", "first");
        browser.open(pulsar.brokers().get(0).tlsWebUrl() + PAGE + "#topic=" + topic);
        signIn(browser);
        browser.submit("key", " two  words ");
        browser.awaitText("#located", "%04x".formatted(KeyHash.of(" two  words ")));
        assertThat(browser.texts("#located .space")).hasSize(4);
        join(client, topic, "audit", "other");
        browser.awaitText("#subscription", "audit");
        browser.reload();
        signIn(browser);
        browser.awaitText("#located", " two  words ", "first");

        browser.delayAnswers(1_500);
        browser.run(
                "const fetchNow = fetch; window.asking = 0; fetch = (...all) => { asking++; return fetchNow(...all).finally(() => asking--); }");
        await().atMost(Duration.ofMinutes(1))
                .until(
                        () -> browser.run(
                                "if (asking === 0) return false; document.getElementById('pause').click(); return true"),
                        Boolean.TRUE::equals);
        List<String> frozen = browser.texts("#updated, #members");
        join(client, topic, "billing", "second");
        browser.submit("key", "k");
        browser.awaitText("#located", "%04x".formatted(KeyHash.of("k")));
        await().atMost(Duration.ofMinutes(1)).until(() -> browser.run("return asking"), Long.valueOf(0)::equals);
        assertThat(browser.texts("#updated, #members")).isEqualTo(frozen);
        browser.delayAnswers(0);
        browser.click("#pause");
        browser.awaitText("#members", "second");

        browser.run("document.getElementById('key').value = 'k'.repeat(9000)");
        browser.click("#locate button");
        browser.awaitText("#located", "9,000 characters, too many");
        assertThat(browser.texts("#notice")).isEmpty();
    }

    @Test
    void aPhoneShowsAKeyOf64PartitionsAndABrokerThatFallsSilent() throws Exception {
        Browser browser = own(new Browser());
        String topic = pulsar.createClassicTopic(64);
        pulsar.enable(topic);
        PulsarClient client = client();
        own(EntryBuckets.keyed(
                        Worker.consumer(client, topic, "billing").consumerName("billing-worker-7d9f8c6b5d-x2k4p"))
                .process(1, message -> {
                    throw new IllegalStateException(
                            "com.example.billing.invoices.InvoiceRepository.NoSuchCustomerException");
                }));
        Broker asked = pulsar.brokers().get(0);
        Broker other = pulsar.brokers().get(1);
        int elsewhere = 1;
        while (pulsar.bundle(topic, elsewhere).equals(pulsar.bundle(topic, 0))) {
            elsewhere++;
        }
        pulsar.move(topic, 0, other);
        pulsar.move(topic, elsewhere, asked);
        try (var classic = org.apache.pulsar.client.api.PulsarClient.builder()
                        .serviceUrl(pulsar.serviceUrl())
                        .authentication(
                                AuthenticationFactory.token(cluster.tokens().of(Tokens.SUPERUSER)))
                        .build();
                var producer = Publisher.classicProducer(classic, topic).create()) {
            producer.newMessage().key("customer-42").value(new byte[1]).send();
        }

        browser.becomePhone();
        browser.open(asked.tlsWebUrl() + PAGE + "#key=customer-42&topic=" + topic);
        signIn(browser);
        browser.awaitText("#located", "x2k4p", "failed", "NoSuchCustomerException");
        browser.awaitText("#verdict", "1 key behind");
        assertThat(
                        browser.run(
                                "return [...document.querySelectorAll('html, main *:not(input)')].filter(node => node.clientWidth > 0 && node.scrollWidth > node.clientWidth + 1 && !node.closest('svg')).map(node => node.id || node.tagName)"))
                .as("what scrolls sideways")
                .isEqualTo(List.of());
        assertThat((Number) browser.run("return document.getElementById('located').getBoundingClientRect().bottom"))
                .extracting(Number::intValue, INTEGER)
                .isLessThan(844);
        browser.screenshot("phone");

        whileSilent(other, browser, "#verdict", "has not answered in 2000 ms", "silent-owner");
        whileSilent(asked, browser, "#notice", "does not answer", "silent-broker");

        for (int partition = 0; partition < 64; partition++) {
            pulsar.move(topic, partition, other);
        }
        whileSilent(other, browser, "#notice", "has not answered in 2000 ms", "silent-topic");
    }

    private static void whileSilent(Broker silent, Browser browser, String selector, String text, String screenshot)
            throws Exception {
        browser.awaitTexts(
                "#verdict, #notice", texts -> assertThat(texts).noneMatch(shown -> shown.contains("not answer")));
        silent.freeze();
        try {
            browser.awaitText(selector, text);
            browser.screenshot(screenshot);
        } finally {
            silent.thaw();
        }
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
        JsonNode dashboard = Reply.JSON.readTree(
                Prometheus.RULES.resolveSibling("entry-buckets-dashboard.json").toFile());
        assertThat(dashboard.findValuesAsText("expr"))
                .hasSizeGreaterThan(10)
                .allSatisfy(query -> prometheus.awaitSeries(withVariables(query)));
        for (JsonNode variable : dashboard.at("/templating/list")) {
            Matcher labels = Pattern.compile("label_values\\((.*), (\\w+)\\)")
                    .matcher(variable.path("query").asText());
            if (labels.matches()) {
                assertThat(prometheus
                                .awaitSeries(withVariables(labels.group(1)))
                                .path("metric")
                                .has(labels.group(2)))
                        .isTrue();
            }
        }
        prometheus.awaitSeries("ALERTS{alertname='EntryBucketsMemberStuck', topic='" + topic + "'}");
    }

    @Test
    void eachAlertFiresForItsOwnTroubleAlone() throws Exception {
        Prometheus.promtool("", "check", "rules", Prometheus.RULES.toString());
        Prometheus.promtool("", "test", "rules", "src/test/resources/prometheus/alerts-test.yml");
    }

    /** Fills in what Grafana would, with "All" chosen. */
    private static String withVariables(String query) {
        return query.replace("$__rate_interval", "1m").replaceAll("\\$\\w+", ".*");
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
