package io.entrybuckets.broker.internal.pulsar.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchTest {
    private final List<CompletableFuture<String>> reads = new ArrayList<>();
    private final List<String> heard = new ArrayList<>();
    private final List<Runnable> retries = new ArrayList<>();
    private final List<Runnable> watchers = new ArrayList<>();

    @BeforeEach
    void start() {
        EventLoop loop = mock();
        doAnswer(call -> {
                    call.<Runnable>getArgument(0).run();
                    return null;
                })
                .when(loop)
                .execute(any());
        when(loop.after(anyInt())).thenReturn(retries::add);
        MetadataChanges changes = mock();
        doAnswer(call -> watchers.add(call.getArgument(1))).when(changes).add(any(), any());
        Watch.Source<String> source = new Watch.Source<>(TopicName.get("orders"), "a word", List.of("/word"), () -> {
            reads.add(new CompletableFuture<>());
            return reads.get(reads.size() - 1);
        });
        new Watch<>(changes, source, loop, heard::add).start();
    }

    @Test
    void answerThatAChangeHasOvertakenIsReadAgain() {
        watchers.forEach(Runnable::run);
        watchers.forEach(Runnable::run);
        assertThat(reads).hasSize(1);

        reads.get(0).complete("old");
        reads.get(1).complete("new");

        assertThat(heard).containsExactly("new");
        assertThat(reads).hasSize(2);
    }

    @Test
    void readThatFailsIsTriedAgainAfterAPause() {
        reads.get(0).completeExceptionally(new IllegalStateException("The store is out of reach"));
        assertThat(reads).hasSize(1);

        retries.get(0).run();
        reads.get(1).complete("found");

        assertThat(heard).containsExactly("found");
    }
}
