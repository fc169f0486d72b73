package io.entrybuckets.broker.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.DispatchSettings;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The {@code entryBuckets…} settings of broker.conf, checked. {@code conf/entry-buckets.conf} explains each.
 */
public final class Settings {
    private static final String PREFIX = "entryBuckets";

    /** Every setting, with its default and its bounds. */
    @SuppressWarnings("ImmutableEnumChecker") // The parsers keep no state.
    public enum Key {
        LEASE_MILLIS("LeaseMillis", 5_000, 500, 600_000),
        REVOKE_DEADLINE_MILLIS("RevokeDeadlineMillis", 30_000, 500, 86_400_000),
        REJOIN_GRACE_MILLIS("RejoinGraceMillis", 0, 0, 3_600_000),
        WATERMARK_INTERVAL_MILLIS("WatermarkIntervalMillis", 1_000, 10, 60_000),
        WINDOW_MEGABYTES("WindowMegabytes", 128, 1, 1_048_576),
        SUBSCRIPTION_WINDOW_MEGABYTES("SubscriptionWindowMegabytes", 32, 1, 1_048_576),
        MAX_MEMBERS("MaxMembers", 1_000, 1, 2_000),
        MAX_OWNERS_PER_BUCKET("MaxOwnersPerBucket", 8, 1, 64),
        REBUCKET_AFTER_MILLIS("RebucketAfterMillis", 60_000, 0, Integer.MAX_VALUE),
        STUCK_MEMBER_MILLIS("StuckMemberMillis", 60_000, 0, Integer.MAX_VALUE),
        LOAD_BALANCING("LoadBalancing", true);

        public final String setting;
        public final String defaultValue;
        private final String expected;
        private final Function<String, OptionalInt> parser;

        Key(String suffix, int defaultValue, int min, int max) {
            this(
                    suffix,
                    defaultValue,
                    "a whole number from " + min + " to " + max,
                    text -> IntStream.of(NumberUtils.toInt(text, min - 1))
                            .filter(value -> min <= value && value <= max)
                            .findAny());
        }

        Key(String suffix, boolean defaultValue) {
            this(
                    suffix,
                    defaultValue,
                    "true or false",
                    text -> IntStream.of(0, 1)
                            .filter(value -> text.equalsIgnoreCase(Boolean.toString(value == 1)))
                            .findAny());
        }

        Key(String suffix, Object defaultValue, String expected, Function<String, OptionalInt> parser) {
            this.setting = PREFIX + suffix;
            this.defaultValue = defaultValue.toString();
            this.expected = expected;
            this.parser = parser;
        }

        private int parse(String text) {
            return parser.apply(text.isBlank() ? defaultValue : text.strip())
                    .orElseThrow(() -> new IllegalArgumentException(
                            setting + " is '" + text.strip() + "', but must be " + expected));
        }
    }

    private final Map<Key, Integer> values = new EnumMap<>(Key.class);

    /**
     * Reads the settings. As elsewhere in broker.conf, an empty value means the default.
     *
     * @throws IllegalArgumentException naming the setting that is unknown or out of range
     */
    public Settings(Properties conf) {
        for (String name : new TreeSet<>(conf.stringPropertyNames())) {
            // Not only names that start so: a byte-order mark sticks to the first name of a file.
            if (StringUtils.containsIgnoreCase(name, PREFIX)
                    && Stream.of(Key.values()).noneMatch(key -> key.setting.equals(name))) {
                throw new IllegalArgumentException(name + " is not a setting; the nearest one is " + nearest(name));
            }
        }
        for (Key key : Key.values()) {
            values.put(key, key.parse(conf.getProperty(key.setting, "")));
        }
        if (get(Key.REVOKE_DEADLINE_MILLIS) < get(Key.LEASE_MILLIS)) {
            throw new IllegalArgumentException(Key.REVOKE_DEADLINE_MILLIS.setting + " must be at least "
                    + Key.LEASE_MILLIS.setting + ", which is " + get(Key.LEASE_MILLIS));
        }
    }

    public int get(Key key) {
        return requireNonNull(values.get(key));
    }

    public boolean isOn(Key key) {
        return get(key) == 1;
    }

    public DispatchSettings dispatch() {
        return new DispatchSettings(
                get(Key.LEASE_MILLIS),
                get(Key.REVOKE_DEADLINE_MILLIS),
                get(Key.REJOIN_GRACE_MILLIS),
                get(Key.WATERMARK_INTERVAL_MILLIS));
    }

    @SuppressWarnings("deprecation") // Its successor is in a library that not every broker has.
    private static String nearest(String name) {
        return Stream.of(Key.values())
                .map(key -> key.setting)
                .min(Comparator.comparingInt(setting -> StringUtils.getLevenshteinDistance(setting, name)))
                .orElseThrow();
    }
}
