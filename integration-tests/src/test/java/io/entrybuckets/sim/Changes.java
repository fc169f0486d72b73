package io.entrybuckets.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What happens to a group from outside: the graceful changes, and the faults. */
final class Changes {
    private static final int MAX_MEMBERS = 5;

    private final World world;
    private final Dice dice;
    private final Producer producer;
    private final List<Runnable> menu = new ArrayList<>();

    /** Each schedule draws from a few kinds only, so that rare sequences of the same kinds come up. */
    Changes(World world, Producer producer) {
        this.world = world;
        this.dice = world.dice;
        this.producer = producer;
        Topic topic = world.topic;
        List<Runnable> graceful = List.of(this::join, this::leave, this::changeLayout, topic::prune, this::rebalance);
        List<Runnable> faults = List.of(
                this::leaveInAHurry,
                this::crashMember,
                this::freezeMember,
                this::stickApplication,
                this::dropConnection,
                this::dropAllConnections,
                this::partition,
                this::unload,
                this::killBroker,
                this::freezeBroker,
                this::replaceFrozenBroker,
                this::skip,
                this::skipOne,
                this::evict,
                this::seek);
        if (world.scenario.keyShared().consumers() > 0) {
            menu.addAll(
                    List.of(this::joinStock, () -> dice.withOneOf(world.stockConsumers, StockConsumer::leaveWhenDone)));
            if (!world.scenario.graceful()) {
                menu.add(this::troubleStock);
            }
        }
        if (dice.percent(25)) {
            Runnable either = world.scenario.graceful() || dice.percent(50) ? topic::prune : this::seek;
            menu.addAll(List.of(this::changeLayout, this::changeLayout, either));
        }
        for (int i = 0; i < 4; i++) {
            menu.add(dice.pick(world.scenario.graceful() || dice.percent(25) ? graceful : faults));
        }
    }

    /** Many changes strike in the middle of a handover, or just as members have prefetched a burst. */
    void makeOne() {
        for (int burst = dice.oneOf(0, 1, 5); burst > 0; burst--) {
            producer.publish(dice.pick(producer.keys));
        }
        if (dice.percent(30)) {
            if (world.members.size() < dice.between(2, MAX_MEMBERS)) {
                join();
            } else {
                leave();
            }
        }
        world.scheduler.after(dice.between(0, 8 * world.scenario.networkMillis()), this::makeAnother);
    }

    private void makeAnother() {
        if (world.stormy) {
            dice.pick(menu).run();
        }
    }

    // ---- Members

    private void join() {
        if (!world.scenario.keyShared().mixed()) {
            joinStock();
        } else if (world.members.size() < MAX_MEMBERS) {
            world.startMember();
        }
    }

    private void joinStock() {
        if (world.stockConsumers.size() < MAX_MEMBERS) {
            world.startStockConsumer();
        }
    }

    private void troubleStock() {
        List<Consumer<StockConsumer>> troubles = List.of(
                StockConsumer::close,
                StockConsumer::crash,
                stock -> stock.setStuck(true),
                stock -> stock.connection.drop());
        dice.withOneOf(world.stockConsumers, dice.pick(troubles));
    }

    private void leave() {
        withRunningMember(Member::leaveWhenDone);
    }

    private void leaveInAHurry() {
        withRunningMember(member -> member.leave(false));
    }

    private void crashMember() {
        dice.withOneOf(world.members, Member::crash);
    }

    private void freezeMember() {
        withRunningMember(member ->
                member.node.freezeFor(world.outageMillis(), dice.percent(50) ? member.application::receive : () -> {}));
    }

    private void stickApplication() {
        withRunningMember(member -> member.application.setStuck(true));
        if (dice.percent(50)) {
            // That takes lanes from it, which only the revoke deadline frees.
            join();
        }
    }

    private void dropConnection() {
        dice.withOneOf(world.members, member -> dice.withOneOf(member.connections(), Connection::drop));
    }

    private void dropAllConnections() {
        dice.withOneOf(world.members, member -> member.connections().forEach(Connection::drop));
    }

    private void partition() {
        int millis = world.outageMillis();
        boolean toBroker = dice.percent(70);
        boolean toMember = !toBroker || dice.percent(70);
        dice.withOneOf(
                world.members,
                member -> member.connections().forEach(connection -> connection.stallFor(millis, toBroker, toMember)));
    }

    private void withRunningMember(Consumer<Member> change) {
        dice.withOneOf(
                world.members.stream().filter(member -> member.node.isRunning()).toList(), change);
    }

    // ---- The topic

    private void changeLayout() {
        if (world.scenario.servesKeyShared()) {
            return;
        }
        Topic topic = world.topic;
        switch (dice.between(0, topic.active().size() > 1 ? 3 : 1)) {
            case 0 -> topic.split();
            case 1 -> topic.rebucket(dice.pick(topic.active()).id(), dice.oneOf(1, 2, 3, 8));
            default -> topic.merge();
        }
    }

    private void skipOne() {
        if (world.scenario.servesKeyShared()) {
            return;
        }
        Key key = dice.pick(producer.keys);
        dice.pick(world.topic.unpruned()).owner.withActivation(activation -> activation.skipFirstOf(key.routedHash()));
    }

    private void rebalance() {
        withAnchor(Activation::rebalance);
    }

    /** The member hears of it some time after the others have been given its ranges. */
    private void evict() {
        withRunningMember(member -> {
            withAnchor(anchor -> anchor.evict(member.id));
            member.node.after(world.networkMillis(), () -> {
                if (world.members.contains(member)) {
                    member.leave(false);
                    if (!world.stormy) {
                        // It was frozen until after the storm, and may have been the last.
                        world.startMember();
                    }
                }
            });
        });
    }

    private void withAnchor(Consumer<Activation> action) {
        world.topic.segment(world.topic.layout().anchor()).owner.withActivation(action);
    }

    private void skip() {
        Segment segment = dice.pick(world.topic.unpruned());
        if (segment.owner.isAvailable()) {
            dice.withOneOf(segment.entries, segment::skipThrough);
        }
    }

    /** Moves every segment at one instant, which takes all their brokers. A replaced broker never hears of it. */
    private void seek() {
        List<Segment> segments = world.topic.unpruned();
        if (segments.stream().allMatch(segment -> segment.owner.isAvailable())) {
            int number = dice.percent(50) ? 0 : dice.between(0, producer.published());
            world.trace(() -> "SEEK to the topic's entry " + number);
            world.era++;
            producer.keys.forEach(Key::onSeek);
            segments.forEach(segment -> segment.seek(number));
        }
    }

    // ---- Brokers

    private void unload() {
        LoadedSegment loaded = dice.pick(world.topic.unpruned()).owner;
        if (loaded.isAvailable()) {
            loaded.close(() -> replaceAfter(world.storageMillis(), loaded));
        }
    }

    private void killBroker() {
        Node broker = dice.pick(world.brokers);
        broker.kill();
        world.brokers.remove(broker);
        world.startBroker();
        loadedOn(broker).forEach(loaded -> replaceAfter(world.outageMillis(), loaded));
        world.members.stream()
                .flatMap(member -> member.connections().stream())
                .filter(connection -> connection.loaded.broker.equals(broker))
                .forEach(Connection::onBrokerGone);
        world.stockConsumers.stream()
                .map(stock -> stock.connection)
                .filter(connection -> connection.loaded.broker.equals(broker))
                .forEach(StockConnection::onBrokerGone);
    }

    private void freezeBroker() {
        Node broker = dice.pick(world.brokers);
        if (broker.isRunning()) {
            broker.freezeFor(world.outageMillis());
        }
    }

    /** The broker thaws with its members still attached, and takes a while to notice that it has been replaced. */
    private void replaceFrozenBroker() {
        Node broker = dice.pick(world.brokers);
        if (broker.isRunning()) {
            int frozenMillis = world.outageMillis();
            int unawareMillis = dice.between(0, 5 * world.scenario.leaseMillis());
            broker.freezeFor(frozenMillis);
            for (LoadedSegment loaded : loadedOn(broker)) {
                replaceAfter(dice.between(0, frozenMillis), loaded);
                broker.after(frozenMillis + unawareMillis, () -> loaded.close(() -> {}));
            }
            // Its successor has nobody to give the lanes to until a member looks the segment up anew.
            world.scheduler.after(frozenMillis, dice.percent(50) ? this::join : this::dropAllConnections);
        }
    }

    private List<LoadedSegment> loadedOn(Node broker) {
        return world.topic.unpruned().stream()
                .map(segment -> segment.owner)
                .filter(loaded -> loaded.broker.equals(broker))
                .toList();
    }

    private void replaceAfter(int delayMillis, LoadedSegment loaded) {
        world.scheduler.after(delayMillis, () -> {
            if (!loaded.isFenced() && !loaded.segment.deleted) {
                loaded.segment.load();
            }
        });
    }
}
