package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.keyshared.Ack;
import io.entrybuckets.proto.internal.PartId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A stock client and its application, with the habits that make parts hard: it acknowledges late, even after a reconnect, it drops
 * an id that it is about to acknowledge, and without index acknowledgements it never finishes a part that has hidden messages.
 */
final class StockConsumer {
    /** A part, and those of its messages that the application has not acknowledged. {@code ids} has each chunk's. */
    private record Open(StockConnection.Received part, List<PartId> ids, BitSet left) {}

    /** One message of a part. */
    private record Place(Open open, int n) {
        Message message() {
            return open.part.messages().get(n);
        }
    }

    final Node node;
    final int maxUnacknowledged;
    StockConnection connection;

    private final World world;
    private final Dice dice;
    private final boolean acknowledgesIndexes;
    private final int queueSize;
    private final int workMillis;
    private final int ackMillis;
    private final Deque<Place> prefetched = new ArrayDeque<>();
    private final List<Place> held = new ArrayList<>();
    private final Map<Message, List<PartId>> chunks = new HashMap<>();
    private final List<Ack> unsent = new ArrayList<>();
    private int unsentEra;
    private boolean working;
    private boolean stuck;
    private boolean leaving;

    StockConsumer(World world, int number) {
        this.world = world;
        dice = world.dice;
        node = new Node(world, "c" + number);
        // As on stock, a batch that cannot be opened needs clients that agree on this.
        acknowledgesIndexes =
                world.scenario.keyShared().opaquePercent() > 0 ? world.scenario.keys() % 2 == 0 : dice.percent(50);
        queueSize = dice.oneOf(1, 4, 1_000);
        // A limit that is below a chunked message's count of chunks stops Pulsar's own dispatcher too.
        maxUnacknowledged = world.scenario.chunkPercent() > 0 ? 50_000 : dice.oneOf(2, 50_000);
        workMillis = dice.oneOf(0, 20, world.scenario.leaseMillis() / 4);
        ackMillis = dice.oneOf(0, 100, world.scenario.leaseMillis());
        world.topic.segment(0).hasHadStock = true;
        world.trace(() -> this + " JOINS, and acknowledges indexes: " + acknowledgesIndexes);
        connect();
    }

    private void connect() {

        connection = new StockConnection(world, this, world.topic.segment(0).owner, queueSize);

        if (!world.brokers.contains(connection.loaded.broker)) {
            connection.onBrokerGone();
        }
    }

    void onDisconnected() {
        world.trace(() -> this + " is disconnected");
        prefetched.clear();
        chunks.clear();
        StockConnection lost = connection;
        node.after(dice.between(1, 100), () -> {
            if (world.stockConsumers.contains(this) && lost.equals(connection)) {
                connect();
            }
        });
        work();
    }

    void onReceived(StockConnection.Received part) {
        BitSet all = new BitSet();
        all.set(0, part.messages().size());
        BitSet shown = part.shown() == null ? all : part.shown();
        boolean duplicate = unsentEra == part.from().era
                && unsent.stream().anyMatch(ack -> ack.id().equals(part.id()) && ack.messages() == null);
        List<PartId> ids = duplicate ? List.of() : part.entry().chunk() == null ? List.of(part.id()) : join(part);
        if (ids.isEmpty()) {
            connection.permit(shown.cardinality());
        } else {
            Open open = new Open(part, ids, acknowledgesIndexes ? (BitSet) shown.clone() : all);
            shown.stream().forEach(n -> prefetched.add(new Place(open, n)));
            work();
        }
    }

    /** Returns the ids of a message's chunks, once it has them all. */
    private List<PartId> join(StockConnection.Received part) {
        Entry.Part chunk = part.entry().chunk();
        List<PartId> ids = chunk.index() == 0 ? new ArrayList<>() : chunks.get(chunk.whole());
        if (ids == null || ids.size() != chunk.index()) {
            if (!chunk.whole().acknowledged && part.from().counts()) {
                throw new Violation(Violation.Promise.NO_LOSS, this + " got " + chunk + " out of turn");
            } else if (chunk.whole().acknowledged) {
                acknowledge(Ack.ofAll(part.id()));
            }
            return List.of();
        }
        ids.add(part.id());
        chunks.put(chunk.whole(), ids);
        return ids.size() == chunk.count() ? chunks.remove(chunk.whole()) : List.of();
    }

    // ---- The application

    void setStuck(boolean value) {
        stuck = value;
        work();
    }

    private void work() {
        if (!working) {
            working = true;
            node.after(dice.between(0, world.stormy ? workMillis : workMillis / 8), () -> {
                working = false;
                step();
            });
        }
    }

    /** It takes a few messages before it acknowledges any, and those in any order. */
    private void step() {
        boolean amidPart = !prefetched.isEmpty() && prefetched.element().n > 0;
        boolean takes = !prefetched.isEmpty() && (!leaving || amidPart);
        if (stuck || !world.stockConsumers.contains(this)) {
            return;
        } else if (takes && (held.isEmpty() || dice.percent(40))) {
            take(prefetched.remove());
        } else if (!held.isEmpty()) {
            finish(held.remove(dice.between(0, held.size() - 1)));
        } else {
            if (leaving) {
                close();
            }
            return;
        }
        work();
    }

    private void take(Place place) {
        Message message = place.message();
        StockConnection from = place.open.part.from();
        world.trace(() -> this + " is handed " + message + (from.counts() ? "" : ", which does not count"));
        from.permit(1);
        if (from.counts()) {
            message.checkDue(world.scheduler.nowMillis());
            message.key.onHanded(
                    new Key.Hold(new Holder(this, from), message),
                    world.mayRepeat() || world.scenario.retryPercent() > 0);
        }
        held.add(place);
    }

    private void finish(Place place) {
        Message message = place.message();
        Open open = place.open;
        StockConnection from = open.part.from();
        Key.Hold hold = new Key.Hold(new Holder(this, from), message);
        if (from.era != world.era) {
            return;
        } else if (world.stormy && !leaving && dice.percent(world.scenario.retryPercent())) {
            world.trace(() -> this + " REFUSES " + message);
            open.part.messages().forEach(sibling -> sibling.refused = true);
            message.key.excuse(hold::equals);
            open.ids.forEach(id -> node.after(ackMillis, () -> connection.refuse(id)));
            return;
        }
        world.trace(() -> this + " acknowledges " + message);
        message.key.onAcknowledged(hold);
        // The broker has it back as soon as any copy is acknowledged.
        message.key.excuse(other -> other.message().equals(message) && other.member() instanceof Holder);
        open.left.clear(place.n);
        if (open.left.isEmpty()) {
            open.ids.forEach(id -> acknowledge(Ack.ofAll(id)));
        } else if (acknowledgesIndexes) {
            acknowledge(Ack.ofAllBut(open.part.id(), (BitSet) open.left.clone()));
        }
    }

    private void acknowledge(Ack ack) {
        if (unsentEra != world.era) {
            unsent.clear();
            unsentEra = world.era;
        }
        if (unsent.isEmpty()) {
            node.after(dice.between(0, world.stormy ? ackMillis : ackMillis / 8), this::flush);
        }
        unsent.add(ack);
    }

    private void flush() {
        if (!unsent.isEmpty()) {
            connection.acknowledge(List.copyOf(unsent), unsentEra);
            unsent.clear();
        }
    }

    /** It finishes the part that it has begun. */
    void leaveWhenDone() {
        leaving = true;
        work();
    }

    void close() {
        world.trace(() -> this + " LEAVES");
        flush();
        connection.closeFromClient();
        world.stockConsumers.remove(this);
    }

    void crash() {
        node.kill();
        connection.onClientGone();
        world.stockConsumers.remove(this);
    }

    /** Who holds a message: nothing is promised of one whose connection no longer counts. */
    record Holder(StockConsumer consumer, StockConnection connection) {
        @Override
        public String toString() {
            return consumer.toString();
        }
    }

    @Override
    public String toString() {
        return node.toString();
    }
}
