package org.apache.pulsar.broker.auth;

import java.net.URI;
import java.net.URL;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.bookkeeper.conf.ServerConfiguration;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.metadata.bookkeeper.BKCluster;
import org.testng.IHookCallBack;
import org.testng.IHookable;
import org.testng.IInvokedMethod;
import org.testng.IInvokedMethodListener;
import org.testng.IMethodInstance;
import org.testng.ITestResult;
import org.testng.TestNG;
import org.testng.annotations.BeforeMethod;

/**
 * Stands in for the class of this name that Pulsar's own tests extend, whose mocks are not published. It runs a real broker and
 * bookie, with the NAR from {@code protocols/}, and prints a line for each case that names the dispatchers which served it.
 */
public abstract class MockedPulsarServiceBaseTest implements IHookable {
    protected ServiceConfiguration conf = new ServiceConfiguration();
    protected PulsarService pulsar;
    protected PulsarAdmin admin;
    protected PulsarClient pulsarClient;
    protected URL brokerUrl;
    protected URI lookupUrl;

    private BKCluster bookie;

    protected abstract void setup() throws Exception;

    protected abstract void cleanup() throws Exception;

    protected final void internalSetup() throws Exception {
        String store = "memory:tests";
        ServerConfiguration disk = new ServerConfiguration();
        disk.setJournalSyncData(false).setDiskUsageThreshold(0.999f).setDiskUsageWarnThreshold(0.998f);
        disk.setDiskLowWaterMarkUsageThreshold(0.998f).setAdvertisedAddress("127.0.0.1");
        disk.setAllowLoopback(true).setListeningInterface(System.getProperty("loopback"));
        bookie = BKCluster.builder()
                .baseServerConfiguration(disk)
                .metadataServiceUri(store)
                .dataDir("bookie")
                .build();
        conf.setClusterName("test");
        conf.setMetadataStoreUrl(store);
        conf.setBookkeeperMetadataServiceUri("metadata-store:" + store);
        conf.setAdvertisedAddress("127.0.0.1");
        conf.setBindAddress("127.0.0.1");
        conf.setBrokerServicePort(Optional.of(0));
        conf.setWebServicePort(Optional.of(0));
        conf.setManagedLedgerDefaultEnsembleSize(1);
        conf.setManagedLedgerDefaultWriteQuorum(1);
        conf.setManagedLedgerDefaultAckQuorum(1);
        conf.setDefaultNumberOfNamespaceBundles(1);
        conf.setLoadBalancerOverrideBrokerNicSpeedGbps(Optional.of(1.0));
        conf.setNarExtractionDirectory(Path.of("unpacked").toAbsolutePath().toString());
        conf.setMessagingProtocols(Set.of("entry-buckets"));
        pulsar = new PulsarService(conf);
        pulsar.start();
        brokerUrl = URI.create(pulsar.getWebServiceAddress()).toURL();
        lookupUrl = URI.create(pulsar.getBrokerServiceUrl());
        admin = PulsarAdmin.builder().serviceHttpUrl(brokerUrl.toString()).build();
        pulsarClient = PulsarClient.builder().serviceUrl(lookupUrl.toString()).build();
    }

    @BeforeMethod(alwaysRun = true)
    public void serveKeyShared() throws Exception {
        for (String namespace : List.of("public/default", "my-property/my-ns")) {
            URI route = URI.create(brokerUrl + "/admin/v2/entry-buckets/namespaces/" + namespace + "?keyShared=true");
            HttpRequest request = HttpRequest.newBuilder(route)
                    .PUT(HttpRequest.BodyPublishers.noBody())
                    .build();
            HttpResponse<String> answer =
                    HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
            if (answer.statusCode() != 204) {
                throw new IllegalStateException(answer.body());
            }
        }
    }

    /** A subscription keeps its dispatcher when its consumers have left, unless the case has deleted it. */
    @Override
    public void run(IHookCallBack test, ITestResult result) {
        Set<String> dispatchers = new TreeSet<>();
        test.runTestMethod(result);
        pulsar.getBrokerService()
                .forEachTopic(topic -> topic.getSubscriptions().values().stream()
                        .filter(subscription -> !topic.isSystemTopic() && subscription.getDispatcher() != null)
                        .forEach(subscription -> dispatchers.add(
                                subscription.getDispatcher().getClass().getSimpleName())));
        result.setAttribute("dispatchers", dispatchers);
    }

    /** Takes a class, which of some shares of its methods to run, and how many shares there are. */
    public static void main(String[] arguments) throws Exception {
        TestNG runner = new TestNG(false);
        runner.setTestClasses(new Class<?>[] {Class.forName(arguments[0])});
        runner.addListener(new Printer());
        runner.setMethodInterceptor((methods, context) -> {
            List<IMethodInstance> sorted = methods.stream()
                    .sorted(Comparator.comparing(each -> each.getMethod().getMethodName()))
                    .toList();
            return IntStream.range(0, sorted.size())
                    .filter(n -> n % Integer.parseInt(arguments[2]) == Integer.parseInt(arguments[1]))
                    .mapToObj(sorted::get)
                    .toList();
        });
        runner.run();
        System.exit(0);
    }

    private static final class Printer implements IInvokedMethodListener {
        @Override
        public void afterInvocation(IInvokedMethod method, ITestResult result) {
            if (method.isTestMethod() || result.getStatus() == ITestResult.FAILURE) {
                System.out.printf(
                        "CASE %s %s %s %s %d ms%n",
                        result.getName(),
                        Arrays.toString(result.getParameters()).replace(" ", ""),
                        result.isSuccess() ? "passes" : "FAILS",
                        result.getAttribute("dispatchers"),
                        result.getEndMillis() - result.getStartMillis());
            }
            if (result.getStatus() == ITestResult.FAILURE) {
                result.getThrowable().printStackTrace(System.out);
            }
        }
    }

    protected void logTopicStats(String topic) {}

    protected final void internalCleanup() throws Exception {
        pulsarClient.close();
        admin.close();
        pulsar.close();
        bookie.close();
    }
}
