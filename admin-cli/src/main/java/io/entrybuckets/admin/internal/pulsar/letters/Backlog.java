package io.entrybuckets.admin.internal.pulsar.letters;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.admin.internal.terminal.Failure;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.pulsar.client.api.MessageId;
import org.jspecify.annotations.Nullable;

/** The letters that waited in a topic when it was opened. It holds few at a time, and ends with its connection. */
public final class Backlog {
    private final SortedMap<Long, LogBacklog> logs = new TreeMap<>();

    public Backlog(Connection connection, Logs topic) throws Failure {
        Map<Long, Long> backlogs = topic.backlogs(connection.broker(), LogBacklog.SUBSCRIPTION);
        if (backlogs.isEmpty()) {
            throw new Failure(
                    Failure.Kind.NOT_FOUND,
                    topic.topic() + " has no subscription " + LogBacklog.SUBSCRIPTION
                            + ": name the topic that a consumer gives to deadLetter().");
        }
        for (Logs.Log log : topic.byId().values()) {
            long entries = backlogs.getOrDefault(log.id(), 0L);
            if (entries > 0) {
                logs.put(log.id(), new LogBacklog(connection, topic, log, entries, MessageId.latest));
            }
        }
    }

    /** Returns the oldest letter, or null after the last. Whatever the clocks say, a parent's come before its children's. */
    public @Nullable Letter next() throws Failure {
        Letter oldest = null;
        for (LogBacklog each : logs.values()) {
            Letter head = each.peek();
            if (head != null && (oldest == null || head.publishMillis() < oldest.publishMillis())) {
                oldest = head;
            }
            if (head != null && each.log.sealed()) {
                break;
            }
        }
        if (oldest != null) {
            logOf(oldest).pop();
        }
        return oldest;
    }

    /** Starts again, and will end where it is now. So no letter that has come since is read. */
    void rewind() throws Failure {
        for (Map.Entry<Long, LogBacklog> each : logs.entrySet()) {
            each.setValue(each.getValue().again());
        }
    }

    void acknowledge(Letter letter) throws Failure {
        logOf(letter).acknowledge(letter);
    }

    private LogBacklog logOf(Letter letter) {
        return requireNonNull(logs.get(letter.log.id()));
    }
}
