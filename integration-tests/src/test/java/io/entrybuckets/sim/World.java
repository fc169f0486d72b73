package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Everything that exists in one schedule, and how long things take in it. */
final class World {
    final Scheduler scheduler = new Scheduler();
    final Dice dice;
    final Scenario scenario;
    final Sabotage sabotage;
    final List<Node> brokers = new ArrayList<>();

    /** Those that have neither left nor crashed. */
    final List<Member> members = new ArrayList<>();

    final List<StockConsumer> stockConsumers = new ArrayList<>();

    final Topic topic = new Topic(this);
    final Map<TransactionId, Txn> transactions = new HashMap<>();

    /** Until this is false, things may stall and fail. */
    boolean stormy = true;

    /** What was sent before the last seek belongs to an earlier era, of which nothing is promised any more. */
    int era;

    int entriesSent;
    long nextStockId = 1_000;
    long lastWriteAtMillis;
    long lastReportAtMillis;

    private final Consumer<String> trace;
    private int brokersStarted;
    private int membersStarted;

    /** The trace is null unless somebody reads it. */
    World(long seed, Sabotage sabotage, Consumer<String> trace) {
        this.dice = new Dice(seed);
        this.scenario = Scenario.roll(dice);
        this.sabotage = sabotage;
        this.trace = trace;
    }

    void startBroker() {
        brokers.add(new Node(this, "broker" + ++brokersStarted));
    }

    void startMember() {
        members.add(new Member(this, ++membersStarted));
    }

    void startStockConsumer() {
        stockConsumers.add(new StockConsumer(this, ++membersStarted));
    }

    boolean replacedBrokerHasMembers() {
        for (Member member : members) {
            for (MemberLink link : member.links) {
                LoadedSegment loaded = link.connection == null ? null : link.connection.loaded;
                if (loaded != null && loaded.isFenced() && brokers.contains(loaded.broker)) {
                    return true;
                }
            }
        }
        return false;
    }

    int networkMillis() {
        return upTo(scenario.networkMillis());
    }

    int storageMillis() {
        return upTo(scenario.storageMillis());
    }

    /** Returns a time that is as likely to be a moment as it is to be on either side of a lease. */
    int outageMillis() {
        int lease = scenario.leaseMillis();
        return dice.between(1, dice.oneOf(30, lease, 2 * lease, 3 * lease));
    }

    boolean mayRepeat() {
        return !scenario.graceful();
    }

    boolean fails() {
        return stormy && dice.percent(scenario.failurePercent());
    }

    void trace(Supplier<String> line) {
        if (trace != null) {
            trace.accept(String.format("%6d %s", scheduler.nowMillis(), line.get()));
        }
    }

    private int upTo(int usualMillis) {
        boolean stalls = stormy && dice.percent(scenario.stallPercent());
        return dice.between(0, stalls ? 2 * scenario.leaseMillis() : usualMillis);
    }
}
