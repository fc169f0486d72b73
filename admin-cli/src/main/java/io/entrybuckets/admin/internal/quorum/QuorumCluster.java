package io.entrybuckets.admin.internal.quorum;

import io.entrybuckets.admin.internal.quorum.ConfLines.Line;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.quorum.internal.pulsar.ClusterTopics;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.net.ServiceURI;
import org.apache.pulsar.tls.TlsPolicy;

/**
 * One cluster in a {@link QuorumConf}.
 *
 * @param url its line, with the value in its usual form
 */
record QuorumCluster(
        Line url, String topic, Optional<Line> authPlugin, String authParams, Optional<Path> trustedCerts) {
    static final List<String> SETTINGS = List.of("url", "topic", "authPlugin", "authParams", "tlsTrustCertsFilePath");

    private static final String TLS = "pulsar+ssl://";

    static QuorumCluster take(ConfLines lines, String name, Line first, Optional<Line> sharedTopic) throws Failure {
        String prefix = "cluster." + name + ".";
        Line url = url(lines.take(prefix + "url")
                .orElseThrow(() ->
                        first.mistake("this cluster has no address: add " + prefix + "url = pulsar://HOST:6650")));
        Line topic = lines.take(prefix + "topic")
                .or(() -> sharedTopic)
                .orElseThrow(() -> first.mistake("this cluster has no topic: add a line 'topic = ...'"));
        Optional<Line> plugin = lines.take(prefix + "authPlugin");
        Optional<Line> parameters = lines.take(prefix + "authParams");
        if (parameters.isPresent() && plugin.isEmpty()) {
            throw parameters.get().mistake("there are parameters but no plugin: add " + prefix + "authPlugin");
        }
        return new QuorumCluster(
                url,
                topic(topic),
                plugin,
                parameters.map(Line::value).orElse(""),
                trustedCerts(lines.take(prefix + "tlsTrustCertsFilePath"), url));
    }

    boolean isSameAs(QuorumCluster other) {
        return topic.equals(other.topic) && !Collections.disjoint(hosts(url.value()), hosts(other.url.value()));
    }

    /** Returns a client that has not connected yet. The caller closes it. */
    PulsarClient connect() throws Failure {
        PulsarClientBuilder builder = PulsarClient.builder().serviceUrl(url.value());
        trustedCerts.ifPresent(file -> builder.tlsPolicy(
                TlsPolicy.builder().trustCertsFilePath(file.toString()).build()));
        try {
            if (authPlugin.isPresent()) {
                builder.authentication(authPlugin.get().value(), authParams);
            }
            return builder.build();
        } catch (PulsarClientException | RuntimeException e) {
            // Not a plugin's own message, which may quote a secret.
            throw authPlugin
                    .map(line -> line.mistake("the plugin is not on the class path, or rejects its authParams"))
                    .orElseGet(() -> url.mistake("no client can be made for this cluster: " + Failure.detail(e)));
        }
    }

    private static Line url(Line line) throws Failure {
        String url = line.value().toLowerCase(Locale.ROOT).replaceFirst("(?<!/)/+$", "");
        if (!url.matches("pulsar(\\+ssl)?://[^/@?\\s]+") || hosts(url).isEmpty()) {
            throw line.mistake(
                    line.name() + " must be a broker's address, such as pulsar://HOST:6650 or " + TLS + "HOST:6651");
        }
        return new Line(line.file(), line.number(), line.name(), url);
    }

    /** Each with its port; none if the address is malformed. */
    private static List<String> hosts(String url) {
        try {
            return List.of(ServiceURI.create(url).getServiceHosts());
        } catch (IllegalArgumentException malformed) {
            return List.of();
        }
    }

    private static String topic(Line line) throws Failure {
        try {
            return ClusterTopics.fullName(line.value());
        } catch (IllegalArgumentException e) {
            throw line.mistake(String.valueOf(e.getMessage()));
        }
    }

    private static Optional<Path> trustedCerts(Optional<Line> line, Line url) throws Failure {
        if (line.isEmpty()) {
            return Optional.empty();
        }
        if (!url.value().startsWith(TLS)) {
            throw line.get().mistake("certificates need a " + TLS + " address on line " + url.number());
        }
        if (!Files.isRegularFile(line.get().path())) {
            throw line.get().mistake("there is no file " + line.get().path());
        }
        return Optional.of(line.get().path());
    }
}
