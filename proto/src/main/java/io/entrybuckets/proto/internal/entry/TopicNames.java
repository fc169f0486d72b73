package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.Token;
import java.util.Map;
import java.util.TreeMap;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/** Names the logs of a classic topic, and any topic in a token. */
public final class TopicNames {
    private TopicNames() {}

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

    /** Leaves out the partition and the domain, so that a token outlives its topic's migration. */
    public static String inTokens(TopicName topic) {
        return topic.getNamespace() + "/"
                + TopicName.get(topic.getPartitionedTopicName()).getLocalName();
    }

    /** Returns the token of one write. A producer that names one partition gives ids that do not say which. */
    public static Token tokenAfter(TopicName topic, MessageAddress write) {
        Offset place = write.place();
        return new Token(
                inTokens(topic),
                new TreeMap<>(Map.of(
                        topic.isPartitioned() && write.segment() == 0 ? topic.getPartitionIndex() : write.segment(),
                        place == null ? Token.UNPLACED : Span.entryAt(place).to())));
    }
}
