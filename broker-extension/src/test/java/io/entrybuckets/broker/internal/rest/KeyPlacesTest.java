package io.entrybuckets.broker.internal.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Layout;
import java.util.List;
import java.util.stream.Stream;
import org.apache.pulsar.client.impl.JavaStringHash;
import org.apache.pulsar.client.impl.Murmur3Hash32;
import org.junit.jupiter.api.Test;

class KeyPlacesTest {
    @Test
    void aKeysPartitionsAreThoseThatPulsarsRoutersChoose() {
        for (int i = 0; i < 1_000; i++) {
            String key = "größe-" + i;
            List<KeyPlaces.Place> places = KeyPlaces.of(Layout.classic(7), key);

            assertThat(partitionBy("JavaStringHash", places))
                    .containsExactly(JavaStringHash.getInstance().makeHash(key) % 7L);
            assertThat(partitionBy("Murmur3_32Hash", places))
                    .containsExactly(Murmur3Hash32.getInstance().makeHash(key) % 7L);
        }
    }

    private static Stream<Long> partitionBy(String scheme, List<KeyPlaces.Place> places) {
        return places.stream()
                .filter(place -> place.routedBy().contains(scheme))
                .map(place -> place.segment().id());
    }
}
