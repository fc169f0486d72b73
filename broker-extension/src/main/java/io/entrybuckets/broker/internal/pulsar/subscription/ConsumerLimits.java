package io.entrybuckets.broker.internal.pulsar.subscription;

import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Subscription;

/** How members count against Pulsar's limits on consumers: each as one, however many links it has to a log. */
public final class ConsumerLimits {
    private ConsumerLimits() {}

    public static int count(Collection<? extends Subscription> subscriptions, Predicate<Consumer> which) {
        return subscriptions.stream()
                .mapToInt(subscription -> count(subscription.getConsumers(), which))
                .sum();
    }

    public static int count(List<Consumer> ofOneSubscription, Predicate<Consumer> which) {
        long stock = ofOneSubscription.stream()
                .filter(consumer -> !(consumer instanceof MemberConsumer) && which.test(consumer))
                .count();
        long members = ofOneSubscription.stream()
                .filter(which)
                .flatMapToLong(consumer -> placeOf(consumer).stream())
                .distinct()
                .count();
        return (int) (stock + members);
    }

    /** Whether a link would be one more consumer of its subscription. */
    public static boolean adds(MemberConsumer link) {
        OptionalLong place = placeOf(link);
        return place.isPresent()
                && link.getSubscription().getConsumers().stream()
                        .noneMatch(present -> placeOf(present).equals(place));
    }

    /** Returns the member that a consumer counts as. The link that a seek opens for a moment counts as none. */
    private static OptionalLong placeOf(Consumer consumer) {
        return consumer instanceof MemberConsumer link && !isSeek(link)
                ? OptionalLong.of(link.memberId())
                : OptionalLong.empty();
    }

    private static boolean isSeek(MemberConsumer link) {
        return !link.isControl() && link.memberId() == link.instance();
    }
}
