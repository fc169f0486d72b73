package io.entrybuckets.broker.internal.pulsar.subscription;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SeeksTest {
    private final Seeks seeks = new Seeks(this);

    @Test
    void aSkipStartsOnlyIfNoSeekOverlappedItsSearch() {
        long before = seeks.mark();
        CompletableFuture<Void> seek = new CompletableFuture<>();
        CompletableFuture<Void> answer = seeks.run(() -> seek);
        long during = seeks.mark();
        assertRefused(before);
        assertRefused(during);

        seek.completeExceptionally(new IllegalStateException("It may have moved all the same"));

        assertThat(answer).isCompletedExceptionally();
        assertRefused(before);
        assertRefused(during);
        assertThat(seeks.unlessSince(seeks.mark(), () -> "skipped")).isEqualTo("skipped");
    }

    private void assertRefused(long mark) {
        assertThatThrownBy(() -> seeks.unlessSince(mark, () -> "skipped")).hasMessageContaining("nothing was skipped");
    }
}
