package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.wire.Identity;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.broker.resources.NamespaceResources;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.policies.data.Policies;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.apache.pulsar.metadata.api.MetadataStore;

/** What holds for a namespace's topics unless they say otherwise. It is among the namespace's properties. */
record NamespaceFlag(NamespaceResources resources, NamespaceName namespace) {
    String path() {
        return "/admin/policies/" + namespace;
    }

    CompletableFuture<Boolean> read(boolean fresh) {
        return properties(fresh).thenApply(properties -> Boolean.valueOf(properties.get(Identity.ENABLED_PROPERTY)));
    }

    CompletableFuture<Map<String, String>> properties(boolean fresh) {
        return (fresh ? readPastCache() : resources.getPoliciesAsync(namespace))
                .thenApply(policies -> policies.map(found -> found.properties).orElse(Map.of()));
    }

    CompletableFuture<Void> write(KeySharedFlags.Change change) {
        return resources.setPoliciesAsync(namespace, policies -> {
            Boolean flag = new KeySharedFlags(Map.of(), policies.properties).flagFor(change);
            policies.properties.compute(change.property(), (key, before) -> flag == null ? null : flag.toString());
            return policies;
        });
    }

    CompletableFuture<Void> write(boolean enabled) {
        return resources.setPoliciesAsync(namespace, policies -> {
            policies.properties.compute(Identity.ENABLED_PROPERTY, (key, before) -> enabled ? "true" : null);
            return policies;
        });
    }

    /** It leaves the cache as it is, since much of Pulsar takes policies that are not cached for absent. */
    private CompletableFuture<Optional<Policies>> readPastCache() {
        MetadataStore store = resources.getStore();
        return store.sync(path())
                .thenCompose(synced -> store.get(path()))
                .thenApply(node -> node.map(found -> parse(found.getValue())));
    }

    private static Policies parse(byte[] json) {
        return Failable.get(() -> ObjectMapperFactory.getMapper().reader().readValue(json, Policies.class));
    }
}
