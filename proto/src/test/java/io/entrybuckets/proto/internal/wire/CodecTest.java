package io.entrybuckets.proto.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.Seeds;
import io.entrybuckets.proto.internal.pb.PbAssignedSegment;
import io.entrybuckets.proto.internal.pb.PbNotice;
import io.entrybuckets.proto.internal.pb.PbReport;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class CodecTest {
    @Test
    void aReportSurvivesTheWire() {
        Seeds.forEach(2_000, random -> {
            Report report = new Messages(random).report();
            assertThat(ReportCodec.decode(ReportCodec.encode(report))).isEqualTo(report);
        });
    }

    @Test
    void aNoticeSurvivesTheWire() {
        Seeds.forEach(2_000, random -> {
            Notice notice = new Messages(random).notice();
            assertThat(NoticeCodec.decode(NoticeCodec.encode(notice))).isEqualTo(notice);
        });
    }

    @Test
    void aFieldFromALaterReleaseIsSkipped() throws MalformedException {
        byte[] known = NoticeCodec.encode(Assignment.NONE);
        byte[] extended = Arrays.copyOf(known, known.length + 2);
        extended[known.length] = 15 << 3;
        assertThat(NoticeCodec.decode(extended)).isEqualTo(Assignment.NONE);
    }

    @Test
    void aLaterFormatIsRefusedWithTheFix() {
        String fix = "run the same entry-buckets release";
        assertMalformed(() -> NoticeCodec.decode(new PbNotice().setVersion(2).toByteArray()), fix);
        assertMalformed(() -> ReportCodec.decode(text(new PbReport().setVersion(3))), fix);
    }

    @Test
    void aMessageWithNoBodyIsRefused() {
        assertMalformed(() -> NoticeCodec.decode(new PbNotice().setVersion(1).toByteArray()), "it is empty");
        assertMalformed(() -> ReportCodec.decode(text(new PbReport().setVersion(1))), "dispatcher or a coordinator");
    }

    @Test
    void overlappingRangesAreRefused() {
        PbNotice notice = new PbNotice().setVersion(1);
        Fields.write(Assignment.NONE, notice.setAssignment());
        PbAssignedSegment segment = notice.getAssignment().addSegment().setSegmentId(0);
        segment.addBucketRange().setStart(0).setEnd(9);
        segment.addBucketRange().setStart(9).setEnd(20);
        assertMalformed(() -> NoticeCodec.decode(notice.toByteArray()), "overlap");
    }

    @Test
    void aReportThatIsTooLongOrNotBase64IsRefused() {
        assertMalformed(() -> ReportCodec.decode("A".repeat(ReportCodec.MAX_CHARS + 4)), "over 1048576");
        assertMalformed(() -> ReportCodec.decode("not a report"), "malformed report");
    }

    @Test
    void anIdentitySurvivesAsConsumerProperties() {
        Seeds.forEach(100, random -> {
            Identity identity = new Identity(
                    random.nextLong(),
                    random.nextLong(),
                    random.nextBoolean() ? Identity.Role.CONTROL : Identity.Role.DATA,
                    random.nextBoolean());
            assertThat(Identity.isIn(identity.toProperties())).isTrue();
            assertThat(Identity.from(identity.toProperties())).isEqualTo(identity);
        });
    }

    @Test
    void aBrokenIdentityIsRefused() {
        assertMalformed(() -> Identity.from(Map.of(Identity.MEMBER, "0", Identity.ROLE, "DATA")), "not a member id");
        assertMalformed(() -> Identity.from(Map.of(Identity.MEMBER, "xyz", Identity.ROLE, "DATA")), "xyz");
        assertMalformed(() -> Identity.from(Map.of(Identity.MEMBER, "1")), "consumer properties");
    }

    @Test
    void aRefusalIsFoundInsidePulsarsErrorText() {
        Refusal refusal = new Refusal("The topic is not enabled.");
        assertThat(Refusal.in(refusal.asErrorText())).contains(refusal);
        assertThat(Refusal.in("{\"errorMsg\":\"" + refusal.asErrorText() + "\",\"reqId\":7}"))
                .contains(refusal);
        assertThat(Refusal.in("Exclusive consumer is already connected")).isEmpty();
    }

    private static String text(PbReport report) {
        return Base64.getEncoder().encodeToString(report.toByteArray());
    }

    private static void assertMalformed(ThrowingCallable decode, String cause) {
        assertThatThrownBy(decode).isInstanceOf(MalformedException.class).hasMessageContaining(cause);
    }
}
