package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.Link;
import io.entrybuckets.client.internal.member.MemberSettings;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.Transport;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.netty.channel.EventLoop;
import java.security.SecureRandom;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects a {@link Membership} to Pulsar's client: it opens its links, keeps its timer, and decides which errors end
 * it. Its own state belongs to one of the client's event loops, except the timer, which the receiver's lock guards.
 */
final class Member<T> implements Transport, LayoutWatch.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Member.class);
    private static final SecureRandom IDS = new SecureRandom();
    private static final long PREFETCH_BYTES = 4 << 20;

    private static final String NO_PLUGIN = "does not answer as entry-buckets. Put the NAR in protocols/ on every"
            + " broker, set messagingProtocols=entry-buckets, and restart them";

    /** A running member waits these out: the segment may move to another broker, or the stock consumer may leave. */
    private static final Set<Refusal.Kind> MAY_PASS = EnumSet.of(Refusal.Kind.BUSY, Refusal.Kind.BAD_SETTING);

    private final long id = IDS.nextLong() | 1;
    private final PulsarClientImpl client;
    private final ConsumerOptions<T> options;
    private final EventLoop loop;
    private final Receiver<T> receiver;
    private final LayoutWatch layoutWatch;
    private final Set<PulsarLink<T>> links = new HashSet<>();
    private final CompletableFuture<Void> joined = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** Written before the membership hears of a layout, and read when it opens a link. */
    private volatile Map<Long, String> segmentNames = Map.of();

    private String lastTrouble = "no broker has answered";
    private long timerAtMillis = Time.NEVER;
    private @Nullable ScheduledFuture<?> timer;

    Member(PulsarClientImpl client, ConsumerOptions<T> options) {
        this.client = client;
        this.options = options;
        loop = client.eventLoopGroup().next();
        receiver = new Receiver<>(loop, client.externalExecutorProvider().getExecutor());
        layoutWatch = new LayoutWatch(client, options.topic(), loop, this);
    }

    long id() {
        return id;
    }

    Receiver<T> receiver() {
        return receiver;
    }

    /** Completes once the member is in the group, or fails within the client's operation timeout. */
    CompletableFuture<Void> join() {
        long timeoutMillis = client.getConfiguration().getOperationTimeoutMs();
        ScheduledFuture<?> deadline = loop.schedule(
                () -> end(new PulsarClientException.TimeoutException(
                        "Cannot subscribe to " + options.topic() + " within " + timeoutMillis + " ms: " + lastTrouble)),
                timeoutMillis,
                TimeUnit.MILLISECONDS);
        joined.whenComplete((done, error) -> deadline.cancel(false));
        loop.execute(layoutWatch::refresh);
        return joined;
    }

    CompletableFuture<Void> close() {
        end(new PulsarClientException.AlreadyClosedException("The consumer is closed"));
        return closed.copy();
    }

    CompletableFuture<Void> closed() {
        return closed;
    }

    /** Stops handing over at once, then leaves the group with what has been acknowledged. From any thread. */
    void end(PulsarClientException error) {
        if (receiver.end(error)) {
            if (joined.isDone() && !(error instanceof PulsarClientException.AlreadyClosedException)) {
                LOG.error("[{}] The consumer has stopped: {}", this, error.getMessage());
            }
            loop.execute(() -> {
                layoutWatch.close();
                receiver.tell(membership -> membership.close(Receiver.nowMillis()));
                // Behind the last reports and the closing of the links, which that has just queued.
                loop.execute(() -> FutureUtil.waitForAll(
                                links.stream().map(PulsarLink::closed).toList())
                        .whenComplete((done, ignored) -> {
                            closed.complete(null);
                            joined.completeExceptionally(error);
                        }));
            });
        }
    }

    // ---- The layout

    @Override
    public void onLayout(Layout layout, Map<Long, String> names) {
        segmentNames = names;
        receiver.start(
                () -> new Membership<>(new MemberSettings(options.ackGroupMillis(), PREFETCH_BYTES), layout, this));
        receiver.tell(membership -> membership.onLayout(layout, Receiver.nowMillis()));
    }

    @Override
    public void onTopicMissing() {
        end(new PulsarClientException.NotFoundException(
                joined.isDone()
                        ? "Topic " + options.topic() + " has been deleted"
                        : "Topic " + options.topic() + " does not exist. Create it with 'pulsar-admin scalable-topics"
                                + " create', then run 'pulsar-admin entry-buckets enable'"));
    }

    @Override
    public void onLookupFailed(Throwable cause) {
        PulsarClientException error = Errors.toV5(cause);
        lastTrouble = String.valueOf(error.getMessage());
        if (!joined.isDone() && Errors.isFinal(error)) {
            end(error);
        }
    }

    // ---- The links

    /** A link has failed to attach. It tries again unless this ends the member. */
    void onLinkFailed(PulsarLink<T> link, Throwable cause) {
        PulsarClientException error = Errors.toV5(cause);
        lastTrouble = String.valueOf(error.getMessage());
        Optional<Refusal> refusal = Refusal.in(lastTrouble);
        if (refusal.isPresent()
                && joined.isDone()
                && MAY_PASS.contains(refusal.get().kind())) {
            warn(link.segmentId(), "waiting, because " + refusal.get().reason());
        } else if (refusal.isPresent()) {
            end(Errors.of(refusal.get()));
        } else if (lastTrouble.contains("Durable subscription with the same name")) {
            // Only a stock broker minds that a control consumer asks to be non-durable.
            unanswered(link.segmentId(), Identity.Role.CONTROL);
        } else if (error instanceof PulsarClientException.NotFoundException) {
            // The segment was pruned, or the topic deleted. The layout says which.
            layoutWatch.refresh();
        } else if (error instanceof PulsarClientException.IncompatibleSchemaException
                || (!joined.isDone() && (Errors.isFinal(error) || isLimit(error)))) {
            end(error);
        } else {
            warn(link.segmentId(), "waiting to attach: " + lastTrouble);
        }
    }

    /** Whether the broker's own rules keep a consumer out, such as its limit on them or the subscription types it allows. */
    private static boolean isLimit(PulsarClientException error) {
        return (error instanceof PulsarClientException.ConsumerBusyException
                || error.getCause() instanceof org.apache.pulsar.client.api.PulsarClientException.NotAllowedException);
    }

    @Override
    public Link open(long segmentId, Identity.Role role, Ranges ranges) {
        String name = requireNonNull(segmentNames.get(segmentId));
        Identity identity = new Identity(id, role, options.startAtLatest());
        PulsarLink<T> link = new PulsarLink<>(client, this, loop, options, identity, segmentId, name, ranges);
        loop.execute(() -> {
            links.add(link);
            link.closed().thenRunAsync(() -> links.remove(link), loop);
            link.connect();
        });
        return link;
    }

    // ---- The membership's other effects

    @Override
    public void wakeAt(long millis) {
        if (millis < timerAtMillis) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerAtMillis = millis;
            timer = loop.schedule(
                    () -> receiver.tell(this::tick), millis - Receiver.nowMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void tick(Membership<Message<T>> membership) {
        timerAtMillis = Time.NEVER;
        membership.onTick(Receiver.nowMillis());
    }

    @Override
    public void refreshLayout() {
        loop.execute(layoutWatch::refresh);
    }

    @Override
    public void joined() {
        loop.execute(() -> joined.complete(null));
    }

    @Override
    public void unanswered(long segmentId, Identity.Role role) {
        if (role == Identity.Role.CONTROL && !joined.isDone()) {
            end(new PulsarClientException.InvalidConfigurationException(
                    "The broker that owns " + segmentNames.get(segmentId) + " " + NO_PLUGIN));
        } else {
            warn(segmentId, "waiting, because its broker " + NO_PLUGIN);
        }
    }

    @Override
    public void warn(long segmentId, String what) {
        LOG.warn("[{}] Segment {}: {}", this, segmentId, what);
    }

    @Override
    public void fail(long segmentId, String why) {
        end(new PulsarClientException("Cannot go on with " + segmentNames.get(segmentId) + ": " + why));
    }

    @Override
    public String toString() {
        return options.topic() + " / " + options.subscription() + " / " + options.consumerName();
    }
}
