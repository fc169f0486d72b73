package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.proto.internal.wire.Identity;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whose stock Key_Shared consumers we serve on a classic topic, by its properties and its namespace's.
 *
 * <p>The topic must be enabled. Then a flag for the subscription counts before one for all, and the topic's before the namespace's.
 */
public record KeySharedFlags(Map<String, String> ofTopic, Map<String, String> ofNamespace) {
    public static final KeySharedFlags NONE = new KeySharedFlags(Map.of(), Map.of());

    private static final String PROPERTY = Identity.PREFIX + "key-shared";

    /** What an operator asks for: on a namespace or a topic, for one subscription or, if that is null, for all. */
    public record Change(boolean onNamespace, @Nullable String subscription, boolean wanted) {
        String property() {
            return propertyOf(subscription);
        }
    }

    public KeySharedFlags {
        ofTopic = ours(ofTopic);
        ofNamespace = ours(ofNamespace);
    }

    private static Map<String, String> ours(Map<String, String> properties) {
        return properties.entrySet().stream()
                .filter(property -> property.getKey().startsWith(Identity.PREFIX))
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, property -> String.valueOf(property.getValue())));
    }

    private static String propertyOf(@Nullable String subscription) {
        return subscription == null ? PROPERTY : PROPERTY + "." + URLEncoder.encode(subscription, UTF_8);
    }

    /** With null, this answers for the subscriptions that are no exception. */
    public boolean serves(@Nullable String subscription) {
        return isSet(Identity.ENABLED_PROPERTY) && wants(subscription);
    }

    public boolean servesAny() {
        return isSet(Identity.ENABLED_PROPERTY)
                && Stream.of(ofTopic, ofNamespace)
                        .flatMap(properties -> properties.keySet().stream())
                        .anyMatch(name -> name.startsWith(PROPERTY) && isSet(name));
    }

    private boolean wants(@Nullable String subscription) {
        String own = propertyOf(subscription);
        return isSet(ofTopic.containsKey(own) || ofNamespace.containsKey(own) ? own : PROPERTY);
    }

    private boolean isSet(String name) {
        return Boolean.parseBoolean(ofTopic.getOrDefault(name, ofNamespace.get(name)));
    }

    /** Returns the flag to store for a change, or null for none: an exception that changes nothing is removed. */
    @Nullable
    Boolean flagFor(Change change) {
        boolean needless = with(change, null).wants(change.subscription()) == change.wanted()
                && (change.subscription() != null || !change.wanted());
        return needless ? null : change.wanted();
    }

    public KeySharedFlags after(Change change) {
        return with(change, change.wanted());
    }

    private KeySharedFlags with(Change change, @Nullable Boolean flag) {
        Map<String, String> changed = new HashMap<>(change.onNamespace() ? ofNamespace : ofTopic);
        changed.compute(change.property(), (name, before) -> flag == null ? null : flag.toString());
        return change.onNamespace() ? new KeySharedFlags(ofTopic, changed) : new KeySharedFlags(changed, ofNamespace);
    }
}
