package io.entrybuckets.quorum.internal.pulsar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.slots.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.pulsar.common.scalable.ScalableTopicHashing;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is stored, in clusters and by applications, and so must mean the same in every release. The files in {@code golden/} never change: a new version gets another. */
class FormatsTest {
    private static final Path GOLDEN = Path.of("src/test/resources/golden");
    private static final WriterSlot SLOT = new WriterSlot("eu:orders-1", 0xabcL, 63);
    private static final Map<WriterSlot, Long> OFFSETS =
            Map.of(new WriterSlot("w", 2, 0), 3L, new WriterSlot("w", 2, 63), 4L);

    private final SlotStamp.Parser parser = new SlotStamp.Parser();

    @Test
    void stampKeepsItsForm() throws IOException {
        assertThat(Files.readAllLines(GOLDEN.resolve("message-properties.1.txt")))
                .containsExactly(
                        SlotStamp.KEY_PROPERTY + "=käse", SlotStamp.PROPERTY + "=" + new SlotStamp(SLOT, 17).format());
        assertThat(parser.parse("1:17:63:abc:eu:orders-1")).isEqualTo(new SlotStamp(SLOT, 17));
        assertThat(parser.parse("1:18:63:abd:eu:orders-1").slot().epoch()).isEqualTo(0xabd);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "1:",
                "1:0:0",
                "1:0:0:",
                "1:0:0:a",
                "1:0:0:a:",
                "1:0:0::w",
                "1:-1:0:a:w",
                "1:0:64:a:w",
                "1:0:-1:a:w",
                "1:x:0:a:w",
                "1:9223372036854775807:0:a:w",
                "1:99999999999999999999:0:a:w",
                "1:0:0:a:two words",
                "2:0:0:a:w"
            })
    void anythingElseIsNoStamp(String text) {
        assertThat(parser.parse(text)).isNull();
        assertThat(SlotStamp.isOfNewerVersion(text)).isEqualTo(text.startsWith("2:"));
    }

    @Test
    void checkpointKeepsItsForm() throws IOException {
        byte[] bytes = Base64.getDecoder()
                .decode(Files.readString(GOLDEN.resolve("checkpoint.1.base64")).strip());

        assertThat(CheckpointFormat.write(OFFSETS)).isEqualTo(bytes);
        assertThat(CheckpointFormat.read(bytes).offsets()).isEqualTo(OFFSETS);
        assertThat(CheckpointFormat.read(CheckpointFormat.write(Map.of())).offsets())
                .isEmpty();
    }

    @Test
    void checkpointThatIsCutShortOrChangedIsRefused() {
        byte[] bytes = CheckpointFormat.write(OFFSETS);
        for (int i = 0; i < bytes.length; i++) {
            byte[] cut = Arrays.copyOf(bytes, i);
            byte[] changed = bytes.clone();
            changed[i] ^= 2;
            assertThatIOException().isThrownBy(() -> QuorumCheckpoint.fromByteArray(cut));
            assertThatIOException().isThrownBy(() -> QuorumCheckpoint.fromByteArray(changed));
        }
        bytes[4] = 2;
        assertThatIOException()
                .isThrownBy(() -> QuorumCheckpoint.fromByteArray(bytes))
                .withMessageContaining("newer");
    }

    /** A writer that restarts on a new release keeps a key's order only if the key travels as it did. */
    @Test
    void keysKeepTheirSlotsAndSlotsTheirRoutingKeys() throws IOException {
        List<String> lines = Files.readAllLines(GOLDEN.resolve("slots.1.txt"));

        assertThat(lines).hasSize(Limits.SLOTS).allSatisfy(line -> {
            String key = line.split(" ", -1)[0];
            assertThat(key + " " + Slots.of(key) + " " + Slots.routingKey(Slots.of(key)))
                    .isEqualTo(line);
        });
        assertThat(Slots.of(null)).isZero();
    }

    @Test
    void slotsSpreadEvenlyOverSegmentsAndOverBuckets() {
        List<String> keys =
                IntStream.range(0, Limits.SLOTS).mapToObj(Slots::routingKey).toList();
        assertThat(keys.stream().map(Slots::of)).isSorted().doesNotHaveDuplicates();
        assertThat(keys.stream()
                        .map(key ->
                                ScalableTopicHashing.entryBucketHash(ScalableTopicHashing.murmur(key.getBytes(UTF_8)))
                                        >> 10))
                .doesNotHaveDuplicates();
    }

    @Test
    void digestCoversKeyValuePropertiesAndEventTimeAndWhereEachEnds() {
        String longText = "x".repeat(1_000);
        Digester digester = new Digester();
        List<Content> different = List.of(
                content("k", "v", Map.of("a", "b"), 1),
                content("K", "v", Map.of("a", "b"), 1),
                content(null, "v", Map.of("a", "b"), 1),
                content("", "v", Map.of("a", "b"), 1),
                content("k", "V", Map.of("a", "b"), 1),
                content("k", "v", Map.of("a", "B"), 1),
                content("k", "v", Map.of("ab", ""), 1),
                content("k", "v", Map.of(), 1),
                content("k", "v", Map.of("a", "b"), 2),
                content(longText + "1", "v", Map.of(), 1),
                content(longText + "2", "v", Map.of(), 1),
                content("1" + longText, "v", Map.of(), 1));
        assertThat(different.stream().map(digester::of)).doesNotHaveDuplicates();

        SortedMap<String, String> reversed = new TreeMap<>(Map.of("a", "1", "b", "2")).descendingMap();
        assertThat(digester.of(content("k", "v", reversed, 0)))
                .isEqualTo(digester.of(content("k", "v", new TreeMap<>(Map.of("a", "1", "b", "2")), 0)));
    }

    private static Content content(String key, String value, Map<String, String> properties, long eventMillis) {
        return new Content(key, value.getBytes(UTF_8), properties, eventMillis);
    }
}
