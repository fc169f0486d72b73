package io.entrybuckets.client.internal.member;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The entries that the last failed transaction gave back. They will come again, unless the application acknowledges
 * them after all, by the ids that it still has.
 */
final class GivenBack<M> {
    private List<Delivery<M>> deliveries = List.of();
    private long lastTicket;

    /** Whether an entry, if it was unacknowledged, has been given back by this or an earlier failure. */
    boolean covers(long ticket) {
        return ticket <= lastTicket;
    }

    /** Takes the place of the entries before, so that a transaction that keeps failing adds nothing up. */
    void replace(List<Delivery<M>> unacknowledged) {
        if (!unacknowledged.isEmpty()) {
            deliveries.forEach(delivery -> {
                if (delivery instanceof RunDelivery<M> entry) {
                    entry.run.forgetGivenBack();
                }
            });
            // A message that its key had taken back would have come again anyway.
            deliveries = unacknowledged.stream()
                    .filter(delivery -> delivery instanceof RunDelivery || delivery.isGood(0, 0))
                    .toList();
            lastTicket = unacknowledged.get(unacknowledged.size() - 1).ticket;
        }
    }

    /** Acknowledges those up to a message. Their segments start over, which drops the copies that are prefetched. */
    void acknowledge(long ticket, int index, long nowMillis) {
        Map<RunProgress, RunDelivery<M>> lastOfRun = new LinkedHashMap<>();
        deliveries.stream().takeWhile(delivery -> delivery.ticket <= ticket).forEach(delivery -> {
            if (delivery instanceof RunDelivery<M> entry) {
                lastOfRun.put(entry.run, entry);
            } else if (delivery instanceof Redelivery<M> again) {
                again.turn.owner().finish(again.turn.after());
            } else if (delivery instanceof DelayedDelivery<M> delayed) {
                delivery.session.delayed.finish(delayed.due, DelayedMessages.State.GIVEN_BACK);
            }
        });
        Map<SegmentSession<M>, Boolean> moved = new LinkedHashMap<>();
        lastOfRun.forEach((run, last) -> moved.merge(
                last.session,
                run.acknowledgeGivenBack(last.pointAfter(last.ticket == ticket ? index : Integer.MAX_VALUE)),
                Boolean::logicalOr));
        moved.forEach((session, news) -> {
            if (news) {
                session.restart(nowMillis);
            }
        });
    }
}
