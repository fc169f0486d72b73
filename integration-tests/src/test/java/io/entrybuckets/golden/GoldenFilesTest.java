package io.entrybuckets.golden;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.pb.PbNotice;
import io.entrybuckets.proto.internal.pb.PbOwners;
import io.entrybuckets.proto.internal.pb.PbReport;
import io.entrybuckets.proto.internal.pb.PbWatermarks;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.ReportCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * What an earlier release has stored or sends must mean the same to this one. The files are in {@code golden/}, and
 * never change: a message that gains a field gets another file, with the next number.
 */
class GoldenFilesTest {
    private static final Path GOLDEN = Path.of("src/test/resources/golden");

    private interface Decoder {
        Object decode(String base64) throws MalformedException;
    }

    /** One kind of message, with what this release writes for its sample, in Base64. */
    private record Format(String name, Class<?> message, Object sample, String written, Decoder decoder) {
        static Format of(String name, Report report) {
            return new Format(name, PbReport.class, report, ReportCodec.encode(report), ReportCodec::decode);
        }

        static Format of(String name, Notice notice) {
            String written = Base64.getEncoder().encodeToString(NoticeCodec.encode(notice));
            return new Format(
                    name,
                    PbNotice.class,
                    notice,
                    written,
                    text -> NoticeCodec.decode(Base64.getDecoder().decode(text)));
        }

        Path file(int number) {
            return GOLDEN.resolve(name + "." + number + ".base64");
        }

        /** The oldest first. */
        List<String> goldens() throws IOException {
            List<String> texts = new ArrayList<>();
            while (Files.exists(file(texts.size() + 1))) {
                texts.add(Files.readString(file(texts.size() + 1)).strip());
            }
            return texts;
        }

        FieldValues addFields(String base64, FieldValues to) throws ReflectiveOperationException {
            Object parsed = message.getConstructor().newInstance();
            message.getMethod("parseFrom", byte[].class)
                    .invoke(parsed, Base64.getDecoder().decode(base64));
            return to.add(name, parsed);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static final List<Format> FORMATS = List.of(
            Format.of("segment-report", Samples.SEGMENT_REPORT),
            Format.of("segment-report-with-keys", Samples.SEGMENT_REPORT_WITH_KEYS),
            new Format(
                    "watermarks-with-keys",
                    PbWatermarks.class,
                    Samples.WATERMARKS_WITH_KEYS,
                    Samples.WATERMARKS_WITH_KEYS.encode(),
                    Watermarks::decode),
            new Format(
                    "watermarks-with-parts",
                    PbWatermarks.class,
                    Samples.WATERMARKS_WITH_PARTS,
                    Samples.WATERMARKS_WITH_PARTS.encode(),
                    Watermarks::decode),
            Format.of("group-report", Samples.GROUP_REPORT),
            Format.of("segment-notice", Samples.SEGMENT_NOTICE),
            Format.of("omission", Samples.OMISSION),
            Format.of("assignment", Samples.ASSIGNMENT),
            Format.of("refusal", Samples.REFUSAL),
            new Format(
                    "watermarks",
                    PbWatermarks.class,
                    Samples.WATERMARKS,
                    Samples.WATERMARKS.encode(),
                    Watermarks::decode),
            new Format("owners", PbOwners.class, Samples.OWNERS, Samples.OWNERS.encode(), StoredOwners::decode));

    @ParameterizedTest
    @FieldSource("FORMATS")
    void newestFileIsWhatThisReleaseWritesAndReads(Format format) throws Exception {
        List<String> goldens = format.goldens();

        assertThat(goldens)
                .withFailMessage(
                        "If a field was added, create %s with the line %s",
                        format.file(goldens.size() + 1), format.written())
                .endsWith(format.written());
        assertThat(format.decoder().decode(format.written())).isEqualTo(format.sample());
    }

    @ParameterizedTest
    @FieldSource("FORMATS")
    void everyFileStillOpensAndEachOfItsFieldsKeepsItsMeaning(Format format) throws Exception {
        Map<String, Object> now = format.addFields(format.written(), new FieldValues()).values;

        for (String golden : format.goldens()) {
            assertThat(format.decoder().decode(golden))
                    .isInstanceOf(format.sample().getClass());
            assertThat(now).containsAllEntriesOf(format.addFields(golden, new FieldValues()).values);
        }
    }

    @Test
    void everyFieldOfEveryMessageIsInSomeFile() throws Exception {
        FieldValues all = new FieldValues();
        for (Format format : FORMATS) {
            for (String golden : format.goldens()) {
                format.addFields(golden, all);
            }
        }

        assertThat(all.isSet)
                .allSatisfy((field, isSet) ->
                        assertThat(isSet).as("a sample sets " + field).isTrue());
        assertThat(all.isSet).as("the samples reach every field of the schema").hasSize((int)
                Files.readAllLines(Path.of("../proto/src/main/proto/EntryBuckets.proto")).stream()
                        .filter(line -> line.matches("\\s*(required|optional|repeated) .*"))
                        .count());
    }

    @Test
    void propertiesAndRefusalsKeepTheirText() throws Exception {
        Map<String, String> properties = new HashMap<>();
        for (String line : Files.readAllLines(GOLDEN.resolve("consumer-properties.txt"))) {
            properties.put(line.substring(0, line.indexOf('=')), line.substring(line.indexOf('=') + 1));
        }
        String refusal =
                Files.readString(GOLDEN.resolve("refused-subscribe.txt")).strip();

        assertThat(Identity.from(properties)).isEqualTo(Samples.IDENTITY);
        assertThat(Samples.IDENTITY.toProperties())
                .containsAllEntriesOf(properties)
                .containsKey("entry-buckets.release");
        assertThat(Identity.ENABLED_PROPERTY).isEqualTo("entry-buckets.enabled");
        assertThat(Refusal.in(refusal)).contains(Samples.REFUSAL);
        assertThat(Samples.REFUSAL.asErrorText()).isEqualTo(refusal);
    }
}
