package io.entrybuckets.client.internal.member.channel;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrefetchWindowTest {
    private static final int LEASE_MILLIS = 5_000;
    private static final long FULL_BYTES = 4 << 20;

    @ParameterizedTest
    @ValueSource(ints = {20, 100, 500})
    void aSlowLinkSettlesOnAWindowThatKeepsItsLeaseAndAFastOneGetsAllBack(int bytesPerMilli) {
        PrefetchWindow window = new PrefetchWindow();
        window.setShare(FULL_BYTES);
        int lapses = 0;
        for (int renewal = 0; renewal < 100; renewal++) {
            long tookMillis = window.bytes() / bytesPerMilli;
            if (tookMillis < LEASE_MILLIS * 4 / 5) {
                window.onRenewed(tookMillis, LEASE_MILLIS);
            } else {
                window.onLeaseLapsed();
                lapses++;
            }
        }
        assertThat(lapses).isBetween(1, 2);

        for (int renewal = 0; renewal < 10; renewal++) {
            window.onRenewed(1, LEASE_MILLIS);
        }
        assertThat(window.bytes()).isEqualTo(FULL_BYTES);
    }

    @Test
    void distantBrokerGetsALargerWindowByItsQuickestAnswer() {
        PrefetchWindow window = new PrefetchWindow();
        window.setShare(FULL_BYTES);
        while (window.isGrowing()) {
            window.onRenewed(400, LEASE_MILLIS);
        }
        assertThat(window.bytes()).isEqualTo(16 * FULL_BYTES);

        window.onRenewed(40, LEASE_MILLIS);
        window.onRenewed(400, LEASE_MILLIS);
        assertThat(window.bytes()).isEqualTo(4 * FULL_BYTES);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 32, 256, 4_096})
    void windowsOfAllSegmentsStayWithinSixteenTimesThePrefetchAtAnyDistance(int segments) {
        PrefetchWindow window = new PrefetchWindow();
        window.setShare(FULL_BYTES / segments);

        for (int renewal = 0; renewal < 10; renewal++) {
            window.onRenewed(200, LEASE_MILLIS);
        }

        assertThat(window.bytes() * segments).isEqualTo(16 * FULL_BYTES);
    }
}
