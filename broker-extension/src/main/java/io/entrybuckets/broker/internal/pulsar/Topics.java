package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Classic and scalable topics behind one face: their layout, and whether they are enabled. It holds no state.
 *
 * <p>A topic's own flag decides. Without one, a migrated topic goes by the classic topic that it was, and any topic by
 * its namespace.
 */
public final class Topics {
    private static final Logger LOG = LoggerFactory.getLogger(Topics.class);

    /** How many topics a change to a whole namespace works on at once. */
    private static final int PARALLEL_CHANGES = 8;

    private final PulsarService pulsar;
    private final ClassicCatalog classic;
    private final Optional<ScalableCatalog> scalable;

    public Topics(PulsarService pulsar) {
        this.pulsar = pulsar;
        classic = new ClassicCatalog(pulsar);
        scalable = BrokerVersion.RUNNING.scalableCatalog(pulsar);
    }

    static boolean isClassic(TopicName name) {
        return name.getDomain() == TopicDomain.persistent;
    }

    /** Whether this broker has scalable topics. If not, Pulsar cannot even parse a {@code topic://} name. */
    public boolean hasScalable() {
        return scalable.isPresent();
    }

    /** Reads a whole topic, not a partition, past the caches. Empty if there is no such topic. */
    public CompletableFuture<Optional<TopicLayout>> read(TopicName topic) {
        return read(topic, true);
    }

    CompletableFuture<Optional<TopicLayout>> read(TopicName topic, boolean fresh) {
        return find(topic, fresh).thenCompose(stored -> {
            if (stored.isEmpty()) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            Catalog.Found found = stored.get();
            return (found.flag() != null ? CompletableFuture.completedFuture(found.flag()) : inherited(found, fresh))
                    .thenApply(enabled -> Optional.of(
                            new TopicLayout(found.name(), enabled, found.keyIndex(), found.layout(), found.logs())));
        });
    }

    /** Returns the topics of a namespace, enabled or not, by name. System topics are left out. */
    public CompletableFuture<List<TopicName>> list(NamespaceName namespace) {
        return scalable.map(catalog -> catalog.list(namespace))
                .orElseGet(() -> CompletableFuture.completedFuture(List.of()))
                .thenCombine(classic.list(namespace), (scalableTopics, classicTopics) -> {
                    // The scalable one goes in last, since it takes the place of the topic that it was migrated from.
                    Map<String, TopicName> byName = new TreeMap<>();
                    Stream.concat(classicTopics.stream(), scalableTopics.stream())
                            .forEach(topic -> byName.put(topic.getLocalName(), topic));
                    return List.copyOf(byName.values());
                });
    }

    /** Enables or disables a topic, which every broker sees at once. Gives false if there is no such topic. */
    public CompletableFuture<Boolean> setEnabled(TopicName topic, boolean enabled) {
        return change(topic, (found, inherited) -> enabled || inherited ? Optional.of(enabled) : Optional.empty());
    }

    /** Has a topic keep a key index while it is enabled, or not. It does nothing if there is no such topic. */
    public CompletableFuture<Void> setKeyIndex(TopicName topic, boolean wanted) {
        return find(topic, true)
                .thenCompose(stored -> stored.filter(found -> found.keyIndex() != wanted)
                        .map(found -> catalogOf(found.name())
                                .setFlag(found.name(), Catalog.KEY_INDEX_PROPERTY, wanted ? true : null))
                        .orElseGet(() -> CompletableFuture.completedFuture(null)));
    }

    CompletableFuture<Boolean> hasKeyIndex(TopicName topic) {
        return find(topic, false)
                .thenApply(stored -> stored.filter(Catalog.Found::keyIndex).isPresent());
    }

    /** Whether a namespace's new topics are enabled. False for a namespace that does not exist. */
    public CompletableFuture<Boolean> isEnabled(NamespaceName namespace) {
        return flagOf(namespace).read(true);
    }

    /** Enables or disables every topic that an existing namespace has, and those that it will have. */
    public CompletableFuture<Void> setEnabled(NamespaceName namespace, boolean enabled) {
        return flagOf(namespace)
                .write(enabled)
                .thenCompose(written -> list(namespace))
                .thenCompose(topics -> {
                    List<CompletableFuture<?>> chains = new ArrayList<>(
                            Collections.nCopies(PARALLEL_CHANGES, CompletableFuture.completedFuture(null)));
                    for (int i = 0; i < topics.size(); i++) {
                        TopicName topic = topics.get(i);
                        int chain = i % PARALLEL_CHANGES;
                        chains.set(
                                chain,
                                chains.get(chain)
                                        .thenCompose(previous -> change(
                                                topic, (found, inherited) -> fewestFlags(found, inherited, enabled))));
                    }
                    return CompletableFuture.allOf(chains.toArray(CompletableFuture<?>[]::new));
                });
    }

    void onNodeCreated(String path) {
        scalable.flatMap(catalog -> catalog.topicAt(path))
                .ifPresent(topic -> adopt(topic, true).exceptionally(error -> {
                    LOG.warn(
                            "[{}] Cannot store whether the new topic is enabled. If it should be, enable it: {}",
                            topic,
                            error.toString());
                    return null;
                }));
    }

    /**
     * Gives a new scalable topic the flag that it inherits. A migrated one would lose it when its partitions are
     * pruned, and a consumer of a whole namespace finds its topics by their own property.
     */
    CompletableFuture<Void> adopt(TopicName topic, boolean fresh) {
        return find(topic, fresh)
                .thenCompose(stored -> stored.filter(found -> found.flag() == null)
                        .map(found -> flagToAdopt(found, fresh))
                        .orElseGet(() -> CompletableFuture.completedFuture(Optional.empty())))
                .thenCompose(flag -> {
                    if (flag.isEmpty()) {
                        return CompletableFuture.completedFuture(null);
                    }
                    // A cache may be behind an operator who has just disabled the namespace.
                    return fresh ? scalable.orElseThrow().setFlagIfAbsent(topic, flag.get()) : adopt(topic, true);
                });
    }

    private CompletableFuture<Optional<Boolean>> flagToAdopt(Catalog.Found found, boolean fresh) {
        return inherited(found, fresh)
                .thenCombine(
                        flagOf(found.name().getNamespaceObject()).read(fresh),
                        (enabled, byNamespace) -> enabled || byNamespace ? Optional.of(enabled) : Optional.empty());
    }

    private static Optional<Boolean> fewestFlags(Catalog.Found found, boolean inherited, boolean enabled) {
        boolean needsOwn = inherited != enabled || (enabled && !isClassic(found.name()));
        return needsOwn ? Optional.of(enabled) : Optional.empty();
    }

    /** Stores the flag that a rule gives for a topic and for what it inherits, unless it has that flag. */
    private CompletableFuture<Boolean> change(
            TopicName topic, BiFunction<Catalog.Found, Boolean, Optional<Boolean>> rule) {
        return find(topic, true)
                .thenCompose(stored -> stored.map(found -> inherited(found, true)
                                .thenApply(inherited ->
                                        rule.apply(found, inherited).orElse(null))
                                .thenCompose(flag -> Objects.equals(flag, found.flag())
                                        ? CompletableFuture.completedFuture(null)
                                        : catalogOf(found.name())
                                                .setFlag(found.name(), Identity.ENABLED_PROPERTY, flag))
                                .thenApply(done -> true))
                        .orElseGet(() -> CompletableFuture.completedFuture(false)));
    }

    /** As in Pulsar's own lookup, a scalable topic takes the place of a classic one of the same name. */
    private CompletableFuture<Optional<Catalog.Found>> find(TopicName topic, boolean fresh) {
        return scalable.map(catalog -> catalog.read(topic, fresh))
                .orElseGet(() -> CompletableFuture.completedFuture(Optional.empty()))
                .thenCompose(found -> found.isEmpty() && isClassic(topic)
                        ? classic.read(topic, fresh)
                        : CompletableFuture.completedFuture(found));
    }

    private CompletableFuture<Boolean> inherited(Catalog.Found topic, boolean fresh) {
        NamespaceName namespace = topic.name().getNamespaceObject();
        boolean migrated = !isClassic(topic.name()) && topic.layout().partitions() > 0;
        CompletableFuture<Optional<Catalog.Found>> before = migrated
                ? classic.read(
                        TopicName.get(
                                TopicDomain.persistent.value(),
                                namespace,
                                topic.name().getLocalName()),
                        fresh)
                : CompletableFuture.completedFuture(Optional.empty());
        return before.thenCompose(found -> found.map(Catalog.Found::flag)
                .map(CompletableFuture::completedFuture)
                .orElseGet(() -> flagOf(namespace).read(fresh)));
    }

    /** Returns the nodes of the metadata store that {@link #read} depends on. */
    List<String> pathsOf(TopicName topic) {
        List<String> paths = new ArrayList<>();
        paths.add(flagOf(topic.getNamespaceObject()).path());
        scalable.ifPresent(catalog -> paths.addAll(catalog.pathsOf(topic)));
        if (isClassic(topic)) {
            paths.addAll(classic.pathsOf(topic));
        }
        return paths;
    }

    SegmentId identify(TopicName log) {
        return isClassic(log)
                ? ClassicCatalog.identify(log)
                : scalable.orElseThrow().identify(log);
    }

    Catalog catalogOf(TopicName topic) {
        return isClassic(topic) ? classic : scalable.orElseThrow();
    }

    Optional<ScalableCatalog> scalable() {
        return scalable;
    }

    private NamespaceFlag flagOf(NamespaceName namespace) {
        return new NamespaceFlag(pulsar.getPulsarResources().getNamespaceResources(), namespace);
    }
}
