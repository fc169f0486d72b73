package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.testkit.Broker;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Memory that is in use in the broker's JVM, whoever holds it. So there is nowhere to hide a queue. */
record Footprint(double heapMegabytes, double directMegabytes) {
    private static final double MEGABYTE = 1 << 20;
    private static final Pattern HISTOGRAM_TOTAL = Pattern.compile("(?m)^Total\\s+\\d+\\s+(\\d+)");

    static Footprint of(Broker broker) throws Exception {
        return new Footprint(liveHeapBytes(broker) / MEGABYTE, directBytes(broker) / MEGABYTE);
    }

    static Footprint mean(List<Footprint> samples) {
        return new Footprint(
                samples.stream().mapToDouble(Footprint::heapMegabytes).average().orElseThrow(),
                samples.stream()
                        .mapToDouble(Footprint::directMegabytes)
                        .average()
                        .orElseThrow());
    }

    Footprint minus(Footprint other) {
        return new Footprint(heapMegabytes - other.heapMegabytes, directMegabytes - other.directMegabytes);
    }

    /** The histogram is taken after a full collection. */
    private static long liveHeapBytes(Broker broker) throws Exception {
        String histogram = broker.jcmd("GC.class_histogram");
        Matcher total = HISTOGRAM_TOTAL.matcher(histogram);
        if (!total.find()) {
            throw new IllegalStateException("The class histogram has no total: " + histogram);
        }
        return Long.parseLong(total.group(1));
    }

    /** What Netty's pool has handed out, which is less than it has reserved: the pool does not shrink at once. */
    private static long directBytes(Broker broker) throws Exception {
        long bytes = 0;
        for (var arena : broker.admin().brokerStats().getAllocatorStats("default").directArenas) {
            for (var chunkList : arena.chunkLists) {
                for (var chunk : chunkList.chunks) {
                    bytes += chunk.chunkSize - chunk.freeBytes;
                }
            }
            for (var subpage : arena.smallSubpages) {
                bytes -= (long) subpage.numAvailable * subpage.elementSize;
            }
        }
        return bytes;
    }
}
