package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Report;

/** One attachment of a link to a broker. Each end learns of the other's closing only some time later. */
final class Connection implements Attached {
    final LoadedSegment loaded;

    private final World world;
    private final MemberLink link;
    private final Socket socket;

    // The member's end.
    private boolean openAtMember = true;
    private boolean greeted;

    // The broker's end.
    private boolean openAtBroker = true;
    private Activation activation;
    private Report unread;
    private int permits;
    private int entriesUnderWay;

    Connection(World world, MemberLink link, LoadedSegment loaded) {
        this.world = world;
        this.link = link;
        this.loaded = loaded;
        socket = link.member.socketTo(loaded.broker);
        toBroker(this::subscribe);
    }

    long memberId() {
        return link.member.id;
    }

    boolean isControl() {
        return link.role == Identity.Role.CONTROL;
    }

    // ---- From the member

    /** The newest report replaces one that the broker has not read yet. */
    void report(Report report) {
        toBroker(() -> {
            boolean announced = unread != null;
            unread = report;
            if (!announced) {
                activation.onReportArrived(this);
            }
        });
    }

    void permit(int messages) {
        if (!greeted) {
            throw new Violation(Violation.Promise.FAIL_CLOSED, this + " gave permits before a hello");
        }
        toBroker(() -> {
            permits += messages;
            activation.wake();
        });
    }

    void closeFromMember() {
        openAtMember = false;
        toBroker(this::removeAtBroker);
    }

    // ---- From the broker

    Report takeReport() {
        Report report = unread;
        unread = null;
        return report;
    }

    Room room() {
        int writable = world.scenario.socketEntries() - entriesUnderWay;
        return permits <= 0 || writable <= 0 ? Room.NONE : new Room(Math.min(permits, writable), 1 << 20);
    }

    void tell(Notice notice) {
        if (openAtBroker) {
            toMember(() -> {
                greeted = true;
                link.member.onNotice(link, world.sabotage.rewrite(notice));
            });
        }
    }

    void send(long run, int count, SentEntry entry) {
        permits -= entry.entry().permits();
        entriesUnderWay++;
        if (openAtBroker) {
            toMember(() -> {
                if (entriesUnderWay-- == world.scenario.socketEntries()) {
                    activation.wake();
                }
                link.member.onEntry(link, run, count, entry);
            });
        }
    }

    @Override
    public void leave(Activation served) {
        served.onClosed(this);
    }

    @Override
    public void closeFromBroker() {
        openAtBroker = false;
        toMember(this::loseAtMember);
    }

    // ---- Faults

    /** Either end may learn of it long before the other. What was under way may be lost. */
    void drop() {
        world.trace(() -> this + " DROPS");
        if (world.dice.percent(50)) {
            link.member.node.first(this::loseAtMember);
            onMemberGone();
        } else {
            loaded.broker.first(this::removeAtBroker);
            onBrokerGone();
        }
    }

    /** One direction or both carry nothing for a while, and neither end is told. */
    void stallFor(int millis, boolean toBroker, boolean toMember) {
        world.trace(() -> this + " STALLS for " + millis + " ms");
        socket.toBroker().stallFor(toBroker ? millis : 0);
        socket.toMember().stallFor(toMember ? millis : 0);
    }

    void onMemberGone() {
        loaded.broker.after(world.outageMillis(), this::removeAtBroker);
    }

    void onBrokerGone() {
        link.member.node.after(world.outageMillis(), this::loseAtMember);
    }

    private void subscribe() {
        activation = loaded.add(this);
        if (activation == null) {
            closeFromBroker();
        } else {
            toMember(link::onAttached);
        }
    }

    private void removeAtBroker() {
        openAtBroker = false;
        loaded.remove(this);
    }

    private void loseAtMember() {
        if (openAtMember) {
            openAtMember = false;
            link.onDetached();
        }
    }

    private void toBroker(Runnable task) {
        socket.toBroker().send(() -> {
            if (openAtBroker) {
                task.run();
            }
        });
    }

    private void toMember(Runnable task) {
        socket.toMember().send(() -> {
            if (openAtMember) {
                task.run();
            }
        });
    }

    @Override
    public String toString() {
        return link.toString();
    }
}
