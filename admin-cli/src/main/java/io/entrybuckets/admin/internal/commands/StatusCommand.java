package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.terminal.Failure;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets status [--watch] TOPIC}. */
final class StatusCommand extends Command {
    private static final int WATCH_SECONDS = 2;
    private static final ParameterDescriptor WATCH =
            Parameters.flag("--watch", "Print it again every " + WATCH_SECONDS + " s, until Ctrl-C.");

    /** What a restart or a failover looks like, which is when people watch. */
    private static final Set<Failure.Kind> PASSING =
            Set.of(Failure.Kind.UNREACHABLE, Failure.Kind.INCOMPLETE, Failure.Kind.FAILED, Failure.Kind.TRY_AGAIN);

    StatusCommand() {
        super(
                "status",
                "Show a topic's segments, members, ranges and lag, and why lanes and keys wait.",
                "--watch acme/shop/orders",
                Parameters.TOPIC,
                WATCH);
    }

    @Override
    void run(Call call) throws Failure {
        if (!call.has(WATCH)) {
            show(call);
            return;
        }
        boolean answered = false;
        try {
            while (true) {
                if (!call.has(Parameters.JSON)) {
                    System.out.println("\n---- " + Instant.now().truncatedTo(ChronoUnit.SECONDS));
                }
                try {
                    show(call);
                    answered = true;
                } catch (Failure failure) {
                    // A broker that is starting opens its web port before it has our routes.
                    boolean starting = answered && failure.kind() == Failure.Kind.NOT_INSTALLED;
                    if (!PASSING.contains(failure.kind()) && !starting) {
                        throw failure;
                    }
                    System.err.println(failure.getMessage());
                }
                TimeUnit.SECONDS.sleep(WATCH_SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void show(Call call) throws Failure {
        JsonNode json = call.broker().get(call.route(""));
        TopicStatus status = TopicStatus.from(json);
        // The broker's own JSON, so that fields newer than this command reach scripts too.
        call.print(json, () -> StatusTables.of(status));
        status.requireComplete();
    }
}
