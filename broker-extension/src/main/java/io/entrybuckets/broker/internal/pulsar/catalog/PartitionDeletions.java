package io.entrybuckets.broker.internal.pulsar.catalog;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.entrybuckets.proto.internal.Time;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pulsar.common.naming.TopicName;

/**
 * The partitions whose logs any broker has deleted while this one listened to the metadata store. Each is kept until
 * its topic is deleted too. For any thread, under this object's lock.
 */
final class PartitionDeletions {
    static final int MAX_PARTITIONS = 100_000;

    private static final Pattern LOG = Pattern.compile("/managed-ledgers/(.+/persistent/[^/]+)-partition-(\\d{1,9})");

    /** By the path of their topic. */
    private final SetMultimap<String, Integer> deleted = HashMultimap.create();

    private long sinceMillis = Time.NEVER;

    /** No deletion is missed from then on. {@link Time#NEVER} stands for a store that is out of reach. */
    synchronized void listenFrom(long millis) {
        sinceMillis = millis;
    }

    synchronized void onNodeDeleted(String path, long nowMillis) {
        deleted.removeAll(path);
        Matcher log = LOG.matcher(path);
        if (log.matches()) {
            if (deleted.size() == MAX_PARTITIONS) {
                deleted.clear();
                sinceMillis = Math.max(sinceMillis, nowMillis);
            }
            deleted.put(ClassicCatalog.PARTITIONS + log.group(1), Integer.valueOf(log.group(2)));
        }
    }

    synchronized boolean has(TopicName topic, int partition) {
        return deleted.containsEntry(ClassicCatalog.partitionsPath(topic), partition);
    }

    synchronized boolean hasAllSince(long millis) {
        return sinceMillis < millis;
    }
}
