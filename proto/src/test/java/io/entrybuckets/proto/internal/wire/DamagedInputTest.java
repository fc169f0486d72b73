package io.entrybuckets.proto.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.Seeds;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A decoder returns a message or throws {@link MalformedException}. The timeout only turns a hang into a failure. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DamagedInputTest {
    private interface Decoder {
        Object decode(byte[] bytes) throws MalformedException;
    }

    private static final Decoder REPORTS =
            bytes -> ReportCodec.decode(Base64.getEncoder().encodeToString(bytes));

    @Test
    void aDamagedReportIsReadOrRefused() {
        check(messages -> reportBytes(messages.report()), REPORTS, report -> reportBytes((Report) report));
    }

    @Test
    void aDamagedNoticeIsReadOrRefused() {
        check(
                messages -> NoticeCodec.encode(messages.notice()),
                NoticeCodec::decode,
                notice -> NoticeCodec.encode((Notice) notice));
    }

    @Test
    void aFieldWithAnImpossibleLengthIsRefused() {
        for (int field = 2; field <= 15; field++) {
            for (int length : new int[] {Integer.MIN_VALUE, -8, -6, -1, 1_000, Integer.MAX_VALUE}) {
                ByteArrayOutputStream out = new ByteArrayOutputStream();
                out.writeBytes(new byte[] {1 << 3, 1, (byte) (field << 3 | 2)});
                writeVarint(Integer.toUnsignedLong(length), out);
                byte[] bytes = out.toByteArray();
                assertThatThrownBy(() -> REPORTS.decode(bytes)).isInstanceOf(MalformedException.class);
                assertThatThrownBy(() -> NoticeCodec.decode(bytes)).isInstanceOf(MalformedException.class);
            }
        }
    }

    private static void check(Function<Messages, byte[]> source, Decoder decoder, Function<Object, byte[]> encoder) {
        int[] readAndRefused = new int[2];
        Seeds.forEach(20_000, random -> {
            byte[] bytes = source.apply(new Messages(random));
            for (int i = random.nextInt(3); i >= 0; i--) {
                bytes = damage(bytes, random);
            }
            Object message;
            try {
                message = decoder.decode(bytes);
            } catch (MalformedException refused) {
                readAndRefused[1]++;
                return;
            }
            readAndRefused[0]++;
            assertThat(decoder.decode(encoder.apply(message))).isEqualTo(message);
        });
        assertThat(readAndRefused).as("inputs read, and refused").doesNotContain(0);
    }

    private static byte[] damage(byte[] bytes, Random random) {
        if (bytes.length == 0) {
            return bytes;
        }
        int at = random.nextInt(bytes.length);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(bytes, 0, at);
        switch (random.nextInt(6)) {
            case 0 -> out.write(bytes[at++] ^ (1 << random.nextInt(8)));
            case 1 -> at = random.nextInt(at, bytes.length + 1);
            case 2 -> out.writeBytes(Arrays.copyOfRange(bytes, random.nextInt(at + 1), at));
            case 3 -> writeVarint(random.nextLong() >>> random.nextInt(64), out);
            case 4 -> {
                // A field whose length points backwards.
                out.write(random.nextInt(1, 16) << 3 | 2);
                writeVarint(Integer.toUnsignedLong(-random.nextInt(1, 20)), out);
            }
            default -> at = bytes.length;
        }
        out.write(bytes, at, bytes.length - at);
        return out.toByteArray();
    }

    private static void writeVarint(long value, ByteArrayOutputStream out) {
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            out.write((int) (rest & 0x7f) | 0x80);
        }
        out.write((int) rest);
    }

    private static byte[] reportBytes(Report report) {
        return Base64.getDecoder().decode(ReportCodec.encode(report));
    }
}
