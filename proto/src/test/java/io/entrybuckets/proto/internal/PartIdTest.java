package io.entrybuckets.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An acknowledgement can outlive an upgrade, so these numbers never change. */
class PartIdTest {
    @Test
    void eachPartHasAnIdOfItsOwnAndTheWholeEntryKeepsPulsars() {
        Map<PartId, Long> ledgers = Map.of(
                new PartId(12, 2, PartId.WHOLE, false), 12L,
                new PartId(12, 2, PartId.WHOLE, true), 0x6000_0000_0000_000cL,
                new PartId(12, 2, 0, false), 0x4000_0100_0000_000cL,
                new PartId(12, 2, PartId.KEYLESS, false), 0x4000_4100_0000_000cL,
                new PartId(12, 2, PartId.ofMessage(PartId.MAX_MESSAGES - 1), true), 0x7000_4100_0000_000cL);

        assertThat(ledgers).allSatisfy((id, ledger) -> {
            assertThat(id.taggedLedger()).isEqualTo(ledger);
            assertThat(PartId.of(ledger, 2)).isEqualTo(id);
        });
    }

    @Test
    void seekPastAPartStandsForThatPart() {
        PartId odd = new PartId(12, 3, 0, false);
        assertThat(odd.taggedLedger()).isEqualTo(0x4000_0180_0000_000cL);

        assertThat(PartId.sought(odd.taggedLedger(), 3)).isEqualTo(odd);
        assertThat(PartId.sought(odd.taggedLedger(), 4)).isEqualTo(odd);
        assertThat(PartId.sought(12, 4).entry()).isEqualTo(4);
    }

    @Test
    void slicesCutTheRingInto64() {
        assertThat(Slices.ranges(Slices.bit(1) | Slices.bit(63)).list())
                .containsExactly(new HashRange(0x0400, 0x07ff), new HashRange(0xfc00, 0xffff));
        assertThat(Slices.overlapping(new HashRange(0x03ff, 0x0800))).isEqualTo(0b111);
        assertThat(Slices.within(Ranges.of(0x03ff, 0x0800))).isEqualTo(0b010);
    }
}
