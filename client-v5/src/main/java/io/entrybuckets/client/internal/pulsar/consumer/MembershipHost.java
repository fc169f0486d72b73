package io.entrybuckets.client.internal.pulsar.consumer;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.MemberSettings;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.client.internal.pulsar.link.ErrorText;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.LayoutWatch;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pulsar.client.api.PulsarClientException.NotAllowedException;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects one topic's {@link Membership} to Pulsar's client: it opens its links, keeps its timer, and decides which
 * errors end it. The receiver's lock guards the membership and the timer; the consumer's event loop owns the rest.
 */
final class MembershipHost<T> implements Transport, LayoutWatch.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(MembershipHost.class);
    private static final int KNOCK_INTERVAL_MILLIS = 1_000;
    private static final long PREFETCH_BYTES = 4 << 20;
    private static final long PREFETCH_BYTES_IN_NAMESPACE = 1 << 20;

    /** Session numbers per millisecond of the wall clock, which orders them across restarts with one stable id. */
    private static final int SESSION_CLOCK_SHIFT = 10;

    /** A running member waits these out: the segment may move to another broker, or the other consumer may leave. */
    private static final Set<Refusal.Kind> MAY_PASS = EnumSet.of(Refusal.Kind.BUSY, Refusal.Kind.BAD_SETTING);

    final Subscriber<T> subscriber;
    final TopicName topic;
    private final long id;
    private final boolean startAtLatest;
    final Births births = new Births();
    private final ScheduledExecutorService loop;
    private final LayoutWatch layoutWatch;
    private final Set<PulsarLink<T>> links = new HashSet<>();
    private final CompletableFuture<Void> left = new CompletableFuture<>();
    private boolean started;
    private boolean leaving;
    private String lastLookupTrouble = "";
    private volatile boolean joined;

    /** Written before the membership hears of a layout, and read when it opens a link. */
    private volatile Map<Long, String> segmentNames = Map.of();

    private volatile @Nullable Layout layout;

    private @Nullable Membership<Message<T>> membership;
    private long knockedAtMillis = Time.LONG_AGO;
    private long timerAtMillis = Time.NEVER;
    private @Nullable ScheduledFuture<?> timer;

    MembershipHost(Subscriber<T> subscriber, TopicName topic) {
        this.subscriber = subscriber;
        this.topic = topic;
        id = subscriber.newMemberId();
        startAtLatest = subscriber.startsAtLatest();
        loop = subscriber.loop;
        layoutWatch = new LayoutWatch(subscriber.client, topic, loop, this);
    }

    void start() {
        if (!started) {
            started = true;
            layoutWatch.refresh();
        }
    }

    boolean hasJoined() {
        return joined;
    }

    /** Leaves the group with what has been acknowledged. The future completes when every link is closed. */
    CompletableFuture<Void> leave() {
        leaving = true;
        layoutWatch.close();
        tell(present -> present.close(Receiver.nowMillis()));
        // Behind the last reports and the closing of the links, which that has just queued.
        loop.execute(() -> FutureUtil.waitForAll(
                        links.stream().map(PulsarLink::closed).toList())
                .whenComplete((done, ignored) -> left.complete(null)));
        return left;
    }

    /** Gives the membership an event, from any thread. One that throws may be half applied, which ends the consumer. */
    void tell(Consumer<Membership<Message<T>>> event) {
        subscriber.receiver.run(() -> {
            try {
                if (membership != null) {
                    event.accept(membership);
                }
            } catch (RuntimeException | Error fault) {
                onFault(fault);
            }
        });
    }

    /** From any thread. */
    void onFault(Throwable fault) {
        subscriber.end(new PulsarClientException(
                "Cannot go on with " + topic + ": " + fault + ". What was not handed over stays unacknowledged",
                fault));
    }

    /** Returns the name of a partition, or of the topic for any other number. From any thread. */
    String nameOf(long partition) {
        Layout known = layout;
        boolean migrated = known != null && known.segments().lastKey() >= known.partitions();
        return segmentNames.getOrDefault(partition, (migrated ? topic.toScalableTopic() : topic).toString());
    }

    /** Returns the name of the anchor's log. Only for a member that has joined. */
    String anchorName() {
        return nameOf(requireNonNull(layout).anchor());
    }

    /** Moves the subscription in every segment. */
    CompletableFuture<Void> seek(Seek target) {
        Layout known = layout;
        Map<Long, String> names = segmentNames;
        return known == null
                ? CompletableFuture.completedFuture(null)
                : target.apply(subscriber, known, names, births)
                        .whenComplete((done, error) -> tell(present -> present.onSeek(Receiver.nowMillis())));
    }

    // ---- The layout

    @Override
    public void onLayout(Layout next, Map<Long, String> names) {
        segmentNames = names;
        births.keepOnly(names.keySet());
        layout = next;
        subscriber.receiver.run(() -> {
            if (membership == null && !leaving) {
                membership = subscriber.receiver.add(this, inbox -> new Membership<>(settings(), next, inbox, this));
            }
        });
        tell(present -> present.onLayout(next, Receiver.nowMillis()));
    }

    private MemberSettings settings() {
        ConsumerOptions<T> options = subscriber.options;
        boolean alone = options.topics() instanceof ConsumerOptions.OneTopic;
        ConsumerOptions.StableId stable = options.keyed().stableId();
        return new MemberSettings(
                options.ackGroupMillis(),
                alone ? PREFETCH_BYTES : PREFETCH_BYTES_IN_NAMESPACE,
                alone,
                options.keyed().listener() != null,
                stable == null ? 0 : stable.graceMillis(),
                System.currentTimeMillis() << SESSION_CLOCK_SHIFT);
    }

    @Override
    public void onTopicMissing() {
        String create = topic.getDomain() == TopicDomain.persistent
                ? "Create it with 'pulsar-admin topics create' or 'create-partitioned-topic'"
                : "Write persistent:// for a classic topic. Or create it with 'pulsar-admin scalable-topics create'";
        String what = joined
                ? " has been deleted"
                : " does not exist. " + create + ", then run 'pulsar-admin entry-buckets enable'";
        subscriber.onTopicGone(this, new PulsarClientException.NotFoundException("Topic " + topic + what));
    }

    @Override
    public void onNoScalableTopics() {
        subscriber.onNoScalableTopics();
    }

    @Override
    public void onLookupFailed(Throwable cause) {
        PulsarClientException error = Errors.toV5(cause);
        subscriber.onTrouble(error);
        String trouble = String.valueOf(error.getMessage());
        if (joined && !trouble.equals(lastLookupTrouble)) {
            LOG.warn("[{}] Cannot follow the layout, and will try again: {}", topic, trouble);
        }
        lastLookupTrouble = trouble;
    }

    // ---- The links

    /** From any thread. */
    void onRefused(Refusal refusal) {
        if (refusal.kind() == Refusal.Kind.NOT_ENABLED || refusal.kind() == Refusal.Kind.DELETED) {
            subscriber.onTopicGone(this, Errors.of(refusal));
        } else {
            subscriber.end(Errors.of(refusal));
        }
    }

    /** Ends the member if a broker speaks of a later subscription with the same name. From any thread. */
    boolean recognizes(long segmentId, @Nullable String birth) {
        boolean deleted = births.differs(segmentId, birth);
        if (deleted) {
            onRefused(new Refusal(
                    Refusal.Kind.DELETED,
                    "subscription " + subscriber.options.subscription() + ", or its topic " + topic
                            + ", has been deleted"));
        }
        return !deleted;
    }

    /** A link has failed to attach. It tries again unless this ends the member. */
    void onLinkFailed(long segmentId, Throwable cause) {
        PulsarClientException error = Errors.toV5(cause);
        String trouble = String.valueOf(error.getMessage());
        subscriber.onTrouble(error);
        Refusal refusal = Refusal.in(trouble).orElse(null);
        if (!recognizes(segmentId, Birth.in(trouble))) {
            return;
        }
        if (refusal != null && joined && MAY_PASS.contains(refusal.kind())) {
            warn(segmentId, "waiting, because " + refusal.reason());
        } else if (refusal != null) {
            onRefused(refusal);
        } else if (ErrorText.STOCK_BROKER_TO_MEMBER.isIn(error)) {
            onStockBroker(segmentId, Identity.Role.CONTROL);
        } else if (error instanceof PulsarClientException.NotFoundException
                || ErrorText.PARTITION_MISSING.isIn(error)) {
            // The segment was pruned, or the topic deleted. The layout says which.
            layoutWatch.refresh();
        } else if (error instanceof PulsarClientException.IncompatibleSchemaException || (!joined && isLimit(error))) {
            subscriber.end(error);
        } else {
            warn(segmentId, "waiting to attach: " + trouble);
        }
    }

    /** Whether the broker's own rules keep a consumer out, such as its limit on them or the types that it allows. */
    private static boolean isLimit(PulsarClientException error) {
        return error instanceof PulsarClientException.ConsumerBusyException
                || error.getCause() instanceof NotAllowedException;
    }

    @Override
    public Link open(long segmentId, Identity.Role role, Ranges ranges) {
        Identity identity = new Identity(id, subscriber.instance, role, startAtLatest);
        PulsarLink<T> link =
                new PulsarLink<>(this, identity, segmentId, requireNonNull(segmentNames.get(segmentId)), ranges);
        loop.execute(() -> {
            links.add(link);
            link.closed().thenRunAsync(() -> links.remove(link), loop);
            link.connect();
        });
        return link;
    }

    // ---- The membership's other effects

    @Override
    public long nowMillis() {
        return Receiver.nowMillis();
    }

    @Override
    public void wakeAt(long millis) {
        if (millis < timerAtMillis) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerAtMillis = millis;
            timer = loop.schedule(() -> tell(this::tick), millis - Receiver.nowMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void tick(Membership<Message<T>> present) {
        timerAtMillis = Time.NEVER;
        present.onTick(Receiver.nowMillis());
    }

    @Override
    public void refreshLayout() {
        loop.execute(layoutWatch::refresh);
    }

    @Override
    public void joined() {
        joined = true;
        loop.execute(subscriber::onJoined);
    }

    @Override
    public void unanswered(long segmentId, Identity.Role role) {
        // A broker that is slow with thousands of segments must not be asked about each.
        if (role == Identity.Role.CONTROL || knockedAtMillis + KNOCK_INTERVAL_MILLIS <= nowMillis()) {
            knockedAtMillis = nowMillis();
            subscriber.onSilence(nameOf(segmentId), () -> onStockBroker(segmentId, role));
        }
    }

    private void onStockBroker(long segmentId, Identity.Role role) {
        if (role == Identity.Role.CONTROL && !joined) {
            subscriber.end(new PulsarClientException.InvalidConfigurationException(
                    "The broker that owns " + segmentNames.get(segmentId) + " " + Errors.NO_PLUGIN));
        } else {
            warn(segmentId, "waiting, because its broker " + Errors.NO_PLUGIN);
        }
    }

    @Override
    public void warn(long segmentId, String what) {
        LOG.warn(
                "[{} / {} / {}] Segment {}: {}",
                topic,
                subscriber.options.subscription(),
                subscriber.options.consumerName(),
                segmentId,
                what);
    }

    @Override
    public void fail(long segmentId, String why) {
        subscriber.end(new PulsarClientException("Cannot go on with " + segmentNames.get(segmentId) + ": " + why));
    }
}
