package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.keyshared.Ack;
import io.entrybuckets.broker.internal.keyshared.Parcel;
import io.entrybuckets.broker.internal.keyshared.Seat;
import io.entrybuckets.broker.internal.keyshared.StockLink;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.testkit.Verdict;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** One attachment of a stock consumer to a broker. Each end learns of the other's closing only some time later. */
final class StockConnection implements Attached, StockLink<LogReader.Loan> {
    /** A part as its client gets it. {@code shown} is null unless the broker has hidden some messages. */
    record Received(PartId id, Entry entry, List<Message> messages, BitSet shown, StockConnection from) {}

    final LoadedSegment loaded;
    int era;
    private final World world;
    private final StockConsumer consumer;
    private final Socket socket;
    private boolean openAtClient = true;
    private boolean openAtBroker = true;
    private Activation activation;
    private Seat<LogReader.Loan> seat;
    private int permits;
    private int stallsLeft = 10;

    StockConnection(World world, StockConsumer consumer, LoadedSegment loaded, int firstPermits) {
        this.world = world;
        this.consumer = consumer;
        this.loaded = loaded;
        permits = firstPermits;
        socket = Socket.between(world, consumer.node, loaded.broker);
        toBroker(this::subscribe);
    }

    /** Nothing is promised of what comes from a broker that has been replaced, or has let the consumer go. */
    boolean counts() {
        return openAtBroker && era == world.era && !loaded.isFenced() && world.brokers.contains(loaded.broker);
    }

    private void subscribe() {
        activation = loaded.add(this);
        era = world.era;
        if (activation == null) {
            closeFromBroker();
        } else {
            long id = world.nextStockId++;
            activation.onStock(host -> seat = host.consumers.join(id, this, activation.nowMillis()));
        }
    }

    // ---- From the client

    void permit(int messages) {
        toBroker(() -> {
            permits += messages;
            activation.wake();
        });
    }

    /** What was acknowledged before a seek is forgotten. */
    void acknowledge(List<Ack> acks, int ofEra) {
        toBroker(() -> activation.onStock(host -> {
            world.trace(() -> loaded + " <- " + consumer + " acknowledges "
                    + acks.stream().map(Ack::id).toList());
            if (activation.era == ofEra) {
                host.consumers.acknowledge(seat, acks, activation.nowMillis());
            }
        }));
    }

    void refuse(PartId id) {
        toBroker(() -> activation.onStock(host -> host.consumers.refuse(seat, List.of(id))));
    }

    void closeFromClient() {
        openAtClient = false;
        toBroker(this::removeAtBroker);
    }

    // ---- From the broker

    @Override
    public Room room() {
        if (world.stormy && stallsLeft > 0 && world.dice.percent(20)) {
            stallsLeft--;
            // Room comes from another thread, and so may grow in the middle of a turn.
            activation.wake();
            return Room.NONE;
        }
        return permits <= 0 ? Room.NONE : new Room(permits, 1 << 20);
    }

    @Override
    public int maxUnacknowledged() {
        return consumer.maxUnacknowledged;
    }

    @Override
    public Verdict filter(LogEntry<LogReader.Loan> entry, int messages) {
        return Verdict.ACCEPT;
    }

    @Override
    public void send(List<Parcel<LogReader.Loan>> parcels) {
        for (Parcel<LogReader.Loan> parcel : parcels) {
            Entry entry = parcel.entry().data().entry();
            List<Message> all = entry.chunk() == null ? entry.messages() : List.of(entry.first());
            List<Message> messages = parcel.bytes() == null
                    ? all
                    : IntStream.range(0, parcel.bytes().length)
                            .mapToObj(n -> all.get(parcel.bytes()[n]))
                            .toList();
            permits -= parcel.open() == null ? parcel.messages() : parcel.open().cardinality();
            world.trace(() -> loaded + " sends " + consumer + " " + parcel.id() + " " + messages + " " + parcel.open());
            Received received = new Received(parcel.id(), entry, messages, parcel.open(), this);
            if (openAtBroker) {
                toClient(() -> consumer.onReceived(received));
            }
        }
    }

    @Override
    public void leave(Activation served) {
        served.onStock(host -> host.consumers.leave(seat, served.nowMillis()));
    }

    @Override
    public void closeFromBroker() {
        openAtBroker = false;
        toClient(this::loseAtClient);
    }

    // ---- Faults

    void drop() {
        world.trace(() -> consumer + " DROPS");
        if (world.dice.percent(50)) {
            consumer.node.first(this::loseAtClient);
            onClientGone();
        } else {
            loaded.broker.first(this::removeAtBroker);
            onBrokerGone();
        }
    }

    void onClientGone() {
        loaded.broker.after(world.outageMillis(), this::removeAtBroker);
    }

    void onBrokerGone() {
        consumer.node.after(world.outageMillis(), this::loseAtClient);
    }

    private void removeAtBroker() {
        openAtBroker = false;
        loaded.remove(this);
    }

    private void loseAtClient() {
        if (openAtClient) {
            openAtClient = false;
            consumer.onDisconnected();
        }
    }

    private void toBroker(Runnable task) {
        socket.toBroker().send(() -> {
            if (openAtBroker) {
                task.run();
            }
        });
    }

    private void toClient(Runnable task) {
        socket.toMember().send(() -> {
            if (openAtClient) {
                task.run();
            }
        });
    }
}
