package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Sends each run the entries of the window whose stamp overlaps its ranges, as far as its member has room. */
final class Router<L, E> {
    private final Window<E> window;
    private final Host<L, E> host;

    Router(Window<E> window, Host<L, E> host) {
        this.window = window;
        this.host = host;
    }

    /** Serves a member's runs in turn, a page at a time, and adds those that then lack a page to {@code waiting}. */
    void serve(Member<L> member, L link, boolean maySend, List<Run> waiting) {
        int idleRuns = 0;
        while (idleRuns < member.runs.size()) {
            Host.Room room = member.bytesSent < member.creditBytes ? host.room(link) : Host.Room.NONE;
            member.hasRoom = room.messages() > 0 && room.bytes() > 0;
            if (!member.hasRoom) {
                return;
            }
            Run run = member.runs.get(0);
            Collections.rotate(member.runs, -1);
            Window.Page<E> page = maySend ? window.pageAt(run.next) : null;
            if (page == null) {
                idleRuns++;
            } else {
                idleRuns = 0;
                send(member, link, run, page, room);
            }
        }
        for (Run run : member.runs) {
            if (window.pageAt(run.next) == null) {
                waiting.add(run);
            }
        }
    }

    private void send(Member<L> member, L link, Run run, Window.Page<E> page, Host.Room room) {
        Offset from = run.next.entryStart();
        List<LogEntry<E>> chosen = new ArrayList<>();
        int firstCount = member.entriesSent;
        long messages = 0;
        long bytes = 0;
        run.next = page.to;
        for (LogEntry<E> entry : page.entries) {
            if (entry.start().isBefore(from)
                    || !run.ranges.overlaps(entry.stamp().start(), entry.stamp().end())) {
                continue;
            }
            if (messages >= room.messages() || bytes >= room.bytes() || member.bytesSent >= member.creditBytes) {
                run.next = entry.start();
                break;
            }
            if (host.admits(link, entry)) {
                chosen.add(entry);
                messages += entry.messages();
                bytes += entry.bytes();
                member.bytesSent += entry.cost();
                member.entriesSent = SegmentNotice.nextCount(member.entriesSent);
            }
        }
        if (!chosen.isEmpty()) {
            run.sent = chosen.get(chosen.size() - 1).end();
            host.send(link, run.id, firstCount, chosen);
        }
    }
}
