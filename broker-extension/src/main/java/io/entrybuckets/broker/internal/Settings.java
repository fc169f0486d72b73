package io.entrybuckets.broker.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.DispatchSettings;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * The {@code entryBuckets…} settings of broker.conf, checked. {@code conf/entry-buckets.conf} explains each.
 */
public final class Settings {
    private static final String PREFIX = "entryBuckets";

    /** Every setting, with its default and its bounds. */
    public enum Key {
        LEASE_MILLIS("LeaseMillis", 5_000, 500, 600_000),
        REVOKE_DEADLINE_MILLIS("RevokeDeadlineMillis", 30_000, 500, 86_400_000),
        REJOIN_GRACE_MILLIS("RejoinGraceMillis", 0, 0, 3_600_000),
        WATERMARK_INTERVAL_MILLIS("WatermarkIntervalMillis", 1_000, 10, 60_000),
        WINDOW_MEGABYTES("WindowMegabytes", 128, 1, 1_048_576),
        SUBSCRIPTION_WINDOW_MEGABYTES("SubscriptionWindowMegabytes", 32, 1, 1_048_576),
        MAX_MEMBERS("MaxMembers", 1_000, 1, 2_000),
        MAX_OWNERS_PER_BUCKET("MaxOwnersPerBucket", 8, 1, 64),
        REBUCKET_AFTER_MILLIS("RebucketAfterMillis", 60_000, 0, Integer.MAX_VALUE);

        public final String setting;
        public final int defaultValue;
        private final int min;
        private final int max;

        Key(String suffix, int defaultValue, int min, int max) {
            this.setting = PREFIX + suffix;
            this.defaultValue = defaultValue;
            this.min = min;
            this.max = max;
        }

        private int parse(String text) {
            try {
                int value = text.isBlank() ? defaultValue : Integer.parseInt(text.strip());
                if (min <= value && value <= max) {
                    return value;
                }
            } catch (NumberFormatException e) {
                // Reported below, in the same words as a number out of range.
            }
            throw new IllegalArgumentException(
                    setting + " is '" + text.strip() + "', but must be a whole number from " + min + " to " + max);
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
