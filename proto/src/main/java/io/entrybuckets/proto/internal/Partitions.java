package io.entrybuckets.proto.internal;

import java.util.Map;
import java.util.TreeMap;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/** Names the segments of a classic topic. */
public final class Partitions {
    private Partitions() {}

    /** Whether a name is that of one partition of a classic topic. */
    public static boolean isPartition(TopicName log) {
        return log.getDomain() == TopicDomain.persistent && log.isPartitioned();
    }

    /** Returns the name of each log by segment id. A topic with no partitions is its own one log. */
    public static Map<Long, String> logs(TopicName topic, int partitions) {
        Map<Long, String> logs = new TreeMap<>(Map.of(0L, topic.toString()));
        for (int i = 0; i < partitions; i++) {
            logs.put((long) i, topic.getPartition(i).toString());
        }
        return logs;
    }
}
