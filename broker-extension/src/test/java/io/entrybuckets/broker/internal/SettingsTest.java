package io.entrybuckets.broker.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private static Settings read(String conf) throws IOException {
        return new Settings(properties(conf));
    }

    private static Properties properties(String conf) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(conf));
        return properties;
    }

    @Test
    void shippedFileListsEverySettingWithItsDefault() throws IOException {
        Map<Object, Object> defaults = new HashMap<>();
        Stream.of(Settings.Key.values()).forEach(key -> defaults.put(key.setting, key.defaultValue));

        assertThat(properties(Files.readString(Path.of("../conf/entry-buckets.conf"))))
                .isEqualTo(defaults);
    }

    @Test
    void manualListsEverySettingWithItsDefault() throws IOException {
        assertThat(Files.readString(Path.of("../docs/operating.md")))
                .contains(Stream.of(Settings.Key.values())
                        .map(key -> "| `" + key.setting + "` | " + key.defaultValue + " |")
                        .toList());
    }

    @Test
    void spacesAndLineEndsDoNotMatterAndAnEmptyValueIsTheDefault() throws IOException {
        Settings settings = read("  entryBucketsLeaseMillis = 700 \t\r\n\r\nentryBucketsMaxMembers=\r\n");

        assertThat(settings.get(Settings.Key.LEASE_MILLIS)).isEqualTo(700);
        assertThat(settings.get(Settings.Key.MAX_MEMBERS)).isEqualTo(1_000);
    }

    @Test
    void noneOfPulsarsOwnSettingsIsTakenForOurs() {
        Properties stock = new Properties();
        Stream.of(ServiceConfiguration.class.getDeclaredFields()).forEach(field -> stock.put(field.getName(), "x"));

        assertThat(stock).containsKeys("scalableTopicEntryBucketBudget", "entryFiltersDirectory");
        assertThat(new Settings(stock).get(Settings.Key.LEASE_MILLIS)).isEqualTo(5_000);
    }

    @Test
    void everyMistakeIsNamedAtOnce() {
        assertThatThrownBy(() -> read("entryBucketsLease=1\nentryBucketsMaxMembers=0\nentryBucketsLoadBalancing=on"))
                .hasMessageContainingAll(
                        "entryBucketsLease is", "entryBucketsMaxMembers is", "entryBucketsLoadBalancing is");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "entryBucketsLeaseMillis=5s | entryBucketsLeaseMillis is '5s', but must be a whole number from 500 to 600000",
                "entryBucketsMaxMembers=0 | entryBucketsMaxMembers is '0', but must be a whole number from 1 to 2000; the nearest one is 1",
                "entryBucketsMaxMembers=99999999999999999999 | the nearest one is 2000",
                "entryBucketMaxMembers=9 | entryBucketMaxMembers is not a setting; the nearest one is entryBucketsMaxMembers",
                "enrtyBucketsLeaseMillis=900 | the nearest one is entryBucketsLeaseMillis",
                "entry-buckets.lease-ms=900 | the nearest one is entryBucketsLeaseMillis",
                "ENTRY_BUCKETS_WINDOW_MEGABYTES=9 | the nearest one is entryBucketsWindowMegabytes",
                "entryBucketsLoadBalancing=yes | entryBucketsLoadBalancing is 'yes', but must be true or false",
                "entrybucketsmaxmembers=9 | the nearest one is entryBucketsMaxMembers",
                "\uFEFFentryBucketsMaxMembers=9 | \\uFEFFentryBucketsMaxMembers is not a setting",
                "entryBucketsLeaseMillis=40000 | entryBucketsRevokeDeadlineMillis must be at least entryBucketsLeaseMillis"
            })
    void mistakeIsNamed(String line, String message) {
        assertThatThrownBy(() -> read(line)).hasMessageContaining(message);
    }
}
