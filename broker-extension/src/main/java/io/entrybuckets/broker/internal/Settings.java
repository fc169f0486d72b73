package io.entrybuckets.broker.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.DispatchSettings;
import io.entrybuckets.broker.internal.members.LeaseSettings;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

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
        READ_SCAN_ENTRIES("ReadScanEntries", 10_000, 1, 10_000_000),
        KEY_INDEX_MEGABYTES("KeyIndexMegabytes", 128, 1, 65_536),
        LOAD_BALANCING("LoadBalancing", true);

        public final String setting;
        public final String defaultValue;

        /** Throws an {@link IllegalArgumentException} that says what the value must be. */
        private final ToIntFunction<String> parser;

        Key(String suffix, int defaultValue, int min, int max) {
            this(suffix, defaultValue, text -> wholeNumber(text, min, max));
        }

        Key(String suffix, boolean defaultValue) {
            this(suffix, defaultValue, Settings::truth);
        }

        Key(String suffix, Object defaultValue, ToIntFunction<String> parser) {
            this.setting = PREFIX + suffix;
            this.defaultValue = defaultValue.toString();
            this.parser = parser;
        }
    }

    private final Map<Key, Integer> values = new EnumMap<>(Key.class);

    /**
     * Reads the settings. As elsewhere in broker.conf, an empty value means the default.
     *
     * @throws IllegalArgumentException naming every mistake, since each attempt costs the operator a restart
     */
    public Settings(Properties conf) {
        List<String> mistakes = new ArrayList<>(misspeltNames(conf));
        for (Key key : Key.values()) {
            String text = conf.getProperty(key.setting, "").strip();
            try {
                values.put(key, key.parser.applyAsInt(text.isEmpty() ? key.defaultValue : text));
            } catch (IllegalArgumentException e) {
                mistakes.add(key.setting + " is '" + Spelling.visible(text) + "', but must be " + e.getMessage());
            }
        }
        int leaseMillis = values.getOrDefault(Key.LEASE_MILLIS, 0);
        if (values.getOrDefault(Key.REVOKE_DEADLINE_MILLIS, leaseMillis) < leaseMillis) {
            mistakes.add(Key.REVOKE_DEADLINE_MILLIS.setting + " must be at least " + Key.LEASE_MILLIS.setting
                    + ", which is " + leaseMillis);
        }
        if (!mistakes.isEmpty()) {
            throw new IllegalArgumentException(String.join(". ", mistakes));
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
                get(Key.LEASE_MILLIS), get(Key.REVOKE_DEADLINE_MILLIS), get(Key.WATERMARK_INTERVAL_MILLIS));
    }

    public LeaseSettings leases() {
        return new LeaseSettings(get(Key.LEASE_MILLIS), get(Key.REJOIN_GRACE_MILLIS));
    }

    private static List<String> misspeltNames(Properties conf) {
        List<String> known = Stream.of(Key.values()).map(key -> key.setting).toList();
        return conf.stringPropertyNames().stream()
                .filter(name -> !known.contains(name) && Spelling.roughlyStartsWith(name, PREFIX))
                .sorted()
                .map(name -> Spelling.visible(name) + " is not a setting; the nearest one is "
                        + Spelling.nearest(name, known))
                .toList();
    }

    private static int wholeNumber(String text, int min, int max) {
        String expected = "a whole number from " + min + " to " + max;
        if (!text.matches("[+-]?\\d+")) {
            throw new IllegalArgumentException(expected);
        }
        BigInteger number = new BigInteger(text);
        BigInteger nearest = number.max(BigInteger.valueOf(min)).min(BigInteger.valueOf(max));
        if (!nearest.equals(number)) {
            throw new IllegalArgumentException(expected + "; the nearest one is " + nearest);
        }
        return number.intValueExact();
    }

    private static int truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true" -> 1;
            case "false" -> 0;
            default -> throw new IllegalArgumentException("true or false");
        };
    }
}
