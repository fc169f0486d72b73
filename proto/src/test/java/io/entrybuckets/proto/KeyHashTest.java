package io.entrybuckets.proto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.Random;
import org.apache.pulsar.common.scalable.ScalableTopicHashing;
import org.junit.jupiter.api.Test;

class KeyHashTest {
    @Test
    void aTextKeyHashesAsInPulsar() {
        Seeds.forEach(2_000, random -> {
            StringBuilder text = new StringBuilder();
            random.ints(random.nextInt(20), 0, random.nextBoolean() ? 0x80 : 0x20000)
                    .forEach(text::appendCodePoint);
            String key = text.toString();
            assertThat(KeyHash.of(key)).isEqualTo(pulsars(key.getBytes(UTF_8)));
            assertThat(KeyHash.of(null, key)).isEqualTo(pulsars(key.getBytes(UTF_8)));
        });
    }

    @Test
    void anOrderingKeyOutranksTheKey() {
        Seeds.forEach(2_000, random -> {
            byte[] orderingKey = bytes(random);
            assertThat(KeyHash.of(orderingKey, "key")).isEqualTo(pulsars(orderingKey));
            assertThat(KeyHash.of(orderingKey, null)).isEqualTo(pulsars(orderingKey));
        });
    }

    @Test
    void aBinaryKeyHashesAsItsBase64Text() {
        Seeds.forEach(2_000, random -> {
            byte[] key = bytes(random);
            assertThat(KeyHash.of(null, Base64.getEncoder().encodeToString(key)))
                    .isEqualTo(pulsars(Base64.getEncoder().encode(key)));
        });
    }

    @Test
    void noKeyHashesToZeroWhichAloneRoutesAsOne() {
        assertThat(KeyHash.of(null, null)).isZero();
        assertThat(KeyHash.routed(0)).isEqualTo(1);
        assertThat(KeyHash.routed(1)).isEqualTo(1);
        assertThat(KeyHash.routed(2)).isEqualTo(2);
    }

    private static int pulsars(byte[] key) {
        return ScalableTopicHashing.entryBucketHash(ScalableTopicHashing.murmur(key));
    }

    private static byte[] bytes(Random random) {
        byte[] bytes = new byte[random.nextInt(40)];
        random.nextBytes(bytes);
        return bytes;
    }
}
