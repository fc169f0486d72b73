package io.entrybuckets.admin.internal.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeekTargetTest {
    private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");

    @ParameterizedTest
    @CsvSource({
        "90s, 11:58:30",
        "' 15 M ago', 11:45:00",
        "2026-03-01T09:30:00Z, 09:30:00",
        "2026-03-01 10:30+01:00, 09:30:00"
    })
    void aTimeIsTakenAsPeopleTypeIt(String typed, String meant) throws Exception {
        assertThat(SeekTarget.parse(typed, NOW).parameter())
                .isEqualTo(
                        Long.toString(Instant.parse("2026-03-01T" + meant + "Z").toEpochMilli()));
    }

    @ParameterizedTest
    @CsvSource({"2026-03-01T09:30:00, with its zone", "15, how long ago", "2027-03-01T09:30:00Z, in the future"})
    void whatIsAmbiguousOrWouldDiscardEverythingIsRefused(String typed, String fix) {
        assertThatThrownBy(() -> SeekTarget.parse(typed, NOW)).hasMessageContaining(fix);
    }
}
