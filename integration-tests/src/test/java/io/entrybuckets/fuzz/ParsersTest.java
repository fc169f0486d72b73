package io.entrybuckets.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The fuzzer's properties, on seeded damage to well-formed inputs. The timeout only turns a hang into a failure. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ParsersTest {
    private static final int SEEDS = 20_000;

    @ParameterizedTest
    @EnumSource
    void damagedInputIsReadOrRefused(Parser parser) throws IOException {
        List<byte[]> samples = parser.samples();
        assertThat(samples).isNotEmpty().allMatch(parser::accepts);
        int accepted = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            byte[] input = samples.get(random.nextInt(samples.size()));
            for (int i = random.nextInt(3); i >= 0; i--) {
                input = damaged(input, random);
            }
            try {
                accepted += parser.accepts(input) ? 1 : 0;
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + seed + ", " + HexFormat.of().formatHex(input), e);
            }
        }
        assertThat(accepted).isStrictlyBetween(0, SEEDS);
    }

    /** Replaces up to three bytes by up to three others, or by a field whose length points backwards. */
    private static byte[] damaged(byte[] input, SplittableRandom random) {
        int from = random.nextInt(input.length + 1);
        int to = Math.min(input.length, from + random.nextInt(4));
        byte[] patch = new byte[random.nextInt(4)];
        random.nextBytes(patch);
        if (random.nextInt(8) == 0) {
            patch = new byte[] {(byte) (random.nextInt(1, 16) << 3 | 2), (byte) -random.nextInt(1, 20), -1, -1, -1, 0x0f
            };
        }
        return ByteBuffer.allocate(input.length - (to - from) + patch.length)
                .put(input, 0, from)
                .put(patch)
                .put(input, to, input.length - to)
                .array();
    }
}
