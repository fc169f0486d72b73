package io.entrybuckets.broker.internal.pulsar.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** The names of these properties are stored, and never change. */
class KeySharedFlagsTest {
    private static final String ENABLED = "entry-buckets.enabled";
    private static final String ALL = "entry-buckets.key-shared";
    private static final String ONE = "entry-buckets.key-shared.a%2Fb";

    @Test
    void subscriptionCountsBeforeAllAndTopicBeforeNamespace() {
        KeySharedFlags flags =
                new KeySharedFlags(Map.of(ALL, "false"), Map.of(ENABLED, "true", ALL, "true", ONE, "true"));

        assertThat(flags.serves("a/b")).isTrue();
        assertThat(flags.serves("other")).isFalse();
        assertThat(flags.after(new KeySharedFlags.Change(false, "a/b", false)).servesAny())
                .isFalse();
    }

    @Test
    void topicThatIsNotEnabledServesNone() {
        assertThat(new KeySharedFlags(Map.of(ENABLED, "false", ALL, "true"), Map.of(ENABLED, "true")).serves("a"))
                .isFalse();
    }

    @Test
    void exceptionThatChangesNothingIsNotStored() {
        KeySharedFlags flags = new KeySharedFlags(Map.of(ENABLED, "true", ALL, "true", ONE, "false"), Map.of());

        assertThat(flags.flagFor(new KeySharedFlags.Change(false, "a/b", true))).isNull();
        assertThat(flags.flagFor(new KeySharedFlags.Change(false, "other", false)))
                .isFalse();
    }
}
