package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** What waits for the application. */
final class Outbox {
    private static final int EVENT_BYTES = 512;

    /** More would not keep the application any busier, only the garbage collector. */
    private static final int MAX_ITEMS = 8_192;

    private record Item(
            QuorumEvent<?> event, long bytes, @Nullable SlotState state) {}

    private final Queue<Item> items = new ArrayDeque<>();
    private final long limitBytes;
    private long bytes;
    private boolean full;
    private long agreedMessages;
    private long receivedMessages;

    Outbox(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    void add(SlotState state, Copy agreed) {
        agreedMessages++;
        add(new Item(agreed.message(), agreed.bytes(), state));
    }

    void add(QuorumEvent<?> event) {
        add(new Item(event, EVENT_BYTES, null));
    }

    private void add(Item item) {
        items.add(item);
        bytes += item.bytes();
        full |= bytes >= limitBytes || items.size() >= MAX_ITEMS;
    }

    @Nullable
    QuorumEvent<?> take() {
        Item item = items.poll();
        if (item == null) {
            return null;
        }
        bytes -= item.bytes();
        full &= bytes > limitBytes / 2 || items.size() > MAX_ITEMS / 2;
        if (item.state() != null && item.event() instanceof QuorumMessage<?> message) {
            item.state().unreceivedOffset = message.offset() + 1;
            receivedMessages++;
        }
        return item.event();
    }

    boolean isEmpty() {
        return items.isEmpty();
    }

    /** Once full, it stays so until it is half empty, so that reading resumes in bulk. */
    boolean isFull() {
        return full;
    }

    long bytes() {
        return bytes;
    }

    long agreedMessages() {
        return agreedMessages;
    }

    long receivedMessages() {
        return receivedMessages;
    }
}
