package io.entrybuckets.client.internal.pulsar.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.MemberSettings;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A receiver with a real membership, and an entry whose second message cannot be made. */
class ReceiverTest {
    private static final int LEASE_MILLIS = 60_000;
    private static final long RUN = 7;

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final CompletableFuture<PulsarClientException> ended = new CompletableFuture<>();
    private final Receiver<byte[]> receiver = new Receiver<>(thread, thread, null, ended::complete);

    static List<Throwable> faults() {
        return List.of(new OutOfMemoryError("as the test has it"), new IllegalStateException("as the test has it"));
    }

    @AfterEach
    void stop() {
        thread.shutdownNow();
    }

    @ParameterizedTest
    @MethodSource("faults")
    void faultInAReceiveEndsTheConsumer(Throwable fault) throws Exception {
        prefetch(fault);
        assertThat(receiver.receive(0)).isNotNull();

        assertThatThrownBy(() -> receiver.receive(0))
                .isInstanceOf(PulsarClientException.class)
                .hasCause(fault);
        assertThat(ended.getNow(null)).hasCause(fault);
    }

    @ParameterizedTest
    @MethodSource("faults")
    void faultAmidAnAsynchronousReceiveFailsItAndEndsTheConsumer(Throwable fault) {
        prefetch(fault);

        var messages = receiver.receiveLater(2, Receiver.FOREVER, taken -> taken);

        assertThatThrownBy(() -> messages.get(5, TimeUnit.SECONDS))
                .hasCauseInstanceOf(PulsarClientException.class)
                .hasRootCause(fault);
        assertThat(ended.getNow(null)).hasCause(fault);
    }

    private void prefetch(Throwable fault) {
        Link control = mock();
        Link data = mock();
        Transport transport = mock();
        when(transport.nowMillis()).thenAnswer(call -> Receiver.nowMillis());
        when(transport.open(anyLong(), any(), any()))
                .thenAnswer(call -> call.getArgument(1) == Identity.Role.CONTROL ? control : data);
        Offset start = Offset.before(1, 0);
        Message<byte[]> first = mock();
        Batch<Message<byte[]>> batch = mock();
        when(batch.start()).thenReturn(start);
        when(batch.stamp()).thenReturn(new HashRange(100, 100));
        when(batch.size()).thenReturn(2);
        when(batch.message(eq(0), any(), anyInt())).thenReturn(first);
        when(batch.message(eq(1), any(), anyInt())).thenThrow(fault);
        var settings = new MemberSettings(0, 1 << 20, false, false, 0, 0);
        var all = new Assignment(new Epoch(0, 1, 1), new TreeMap<>(Map.of(0L, Ranges.ALL)), 1, LEASE_MILLIS);
        var holdings = new Holdings(
                List.of(new Holdings.Tenure(Ranges.ALL, RUN)),
                RUN + 1,
                Ranges.NONE,
                Ranges.NONE,
                List.of(),
                0,
                List.of(),
                0);
        var runs = List.of(new RunState(RUN, Ranges.ALL, Mark.at(start), Mark.at(start), start));
        long now = Receiver.nowMillis();
        receiver.run(() -> {
            var membership =
                    receiver.add(null, inbox -> new Membership<>(settings, Layout.classic(1), inbox, transport));
            membership.onAttached(0, control, now);
            membership.onNotice(0, control, all, now);
            membership.onAttached(0, data, now);
            membership.onNotice(
                    0,
                    data,
                    new SegmentNotice(
                            1,
                            1,
                            0,
                            now + LEASE_MILLIS,
                            LEASE_MILLIS,
                            holdings,
                            runs,
                            Ranges.NONE,
                            false,
                            1,
                            start,
                            null),
                    now);
            membership.onEntry(0, data, RUN, 0, batch, now);
        });
    }
}
