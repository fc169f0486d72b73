package io.entrybuckets.it.admin;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Certificate;
import io.entrybuckets.testkit.Cluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.AuthAction;
import org.apache.pulsar.common.policies.data.TenantInfo;
import org.apache.pulsar.tls.TlsPolicy;

/** Two brokers that ask for tokens and speak TLS, with a role for each level of rights in {@code public}. */
record SecuredCluster(Cluster pulsar, Tokens tokens, Certificate certificate) implements AutoCloseable {
    static final String TENANT_ADMIN = "on-call";
    static final String CONSUMER = "application";
    static final String PRODUCER = "source";

    /** The admin of another tenant. */
    static final String STRANGER = "stranger";

    static SecuredCluster start(Path directory) throws Exception {
        Tokens tokens = Tokens.withNewKey();
        Certificate certificate = Certificate.createIn(directory);
        Cluster pulsar = tokens.secure(Cluster.builder())
                .tls(certificate)
                // A broker that a test freezes keeps its topics, however long the test takes to notice.
                .setting(Cluster.SESSION_SETTING, Cluster.LONGEST_SESSION_MILLIS)
                .start();
        PulsarAdmin admin = pulsar.admin();
        Set<String> clusters = Set.copyOf(admin.clusters().getClusters());
        admin.tenants()
                .updateTenant(
                        "public",
                        TenantInfo.builder()
                                .adminRoles(Set.of(TENANT_ADMIN))
                                .allowedClusters(clusters)
                                .build());
        admin.tenants()
                .createTenant(
                        "other",
                        TenantInfo.builder()
                                .adminRoles(Set.of(STRANGER))
                                .allowedClusters(clusters)
                                .build());
        admin.namespaces().grantPermissionOnNamespace("public/default", CONSUMER, Set.of(AuthAction.consume));
        admin.namespaces().grantPermissionOnNamespace("public/default", PRODUCER, Set.of(AuthAction.produce));
        return new SecuredCluster(pulsar, tokens, certificate);
    }

    PulsarClient client(String role) throws Exception {
        return EntryBuckets.builder()
                .serviceUrl(pulsar.brokers().get(0).tlsServiceUrl())
                .tlsPolicy(TlsPolicy.builder()
                        .trustCertsFilePath(certificate.file().toString())
                        .build())
                .authentication(Tokens.PLUGIN, "token:" + tokens.of(role))
                .build();
    }

    Tool.Output run(Tool tool, Broker broker, String role, String... arguments) throws Exception {
        List<String> flags = new ArrayList<>(tokens.flags(role));
        flags.addAll(List.of("--tls-trust-cert-path", certificate.file().toString()));
        return tool.run(broker.tlsWebUrl(), flags, arguments);
    }

    @Override
    public void close() throws Exception {
        pulsar.close();
    }
}
