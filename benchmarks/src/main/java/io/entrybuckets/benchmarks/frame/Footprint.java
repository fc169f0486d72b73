package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Deployment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.netbeans.lib.profiler.heap.FieldValue;
import org.netbeans.lib.profiler.heap.GCRoot;
import org.netbeans.lib.profiler.heap.Heap;
import org.netbeans.lib.profiler.heap.HeapFactory;
import org.netbeans.lib.profiler.heap.Instance;
import org.netbeans.lib.profiler.heap.JavaClass;
import org.netbeans.lib.profiler.heap.ObjectArrayInstance;
import org.netbeans.lib.profiler.heap.ObjectFieldValue;

/**
 * What is live in a broker, from a dump of its heap.
 *
 * @param dispatch what would be freed without the dispatchers of stream consumers, and every other object of ours
 * @param rest everything else, so that there is nowhere to hide a queue
 */
public record Footprint(Size dispatch, Size rest) {
    /** Direct memory is that of the pooled buffers among the objects, each with all that Netty set aside for it. */
    public record Size(long heapBytes, long directBytes) {}

    public long heapBytes() {
        return dispatch.heapBytes() + rest.heapBytes();
    }

    private static final String STOCK_DISPATCHER = "PersistentEntryBucketDispatcherMultipleConsumers";

    /** Our subclasses of Pulsar's topic and subscription are there for the stock side too, and hold what it holds. */
    private static final Set<String> SHARED = Set.of("SegmentTopic", "SegmentSubscription");

    public static Footprint of(Broker broker) throws Exception {
        // The reader keeps an index beside the dump.
        Path directory = Files.createTempDirectory(RunDirectory.path(), "heap");
        Path dump = directory.resolve("broker.hprof");
        broker.jcmd("GC.heap_dump", "\"" + dump + "\"");
        try {
            Walk walk = new Walk(HeapFactory.createHeap(dump.toFile()));
            Size rest = walk.upToDispatch();
            return new Footprint(walk.fromDispatch(), rest);
        } finally {
            Deployment.deleteTree(directory);
        }
    }

    private static boolean isDispatch(JavaClass type) {
        String name = type.getName();
        String simpleName = name.substring(name.lastIndexOf('.') + 1);
        return name.startsWith("io.entrybuckets.") ? !SHARED.contains(simpleName) : simpleName.equals(STOCK_DISPATCHER);
    }

    /** Visits each object that is strongly reachable once. Whatever is left after the first pass is dispatch's alone. */
    private static final class Walk {
        private final Set<Long> seen = new HashSet<>();
        private final Deque<Instance> open = new ArrayDeque<>();
        private final Deque<Instance> putOff = new ArrayDeque<>();

        Walk(Heap heap) {
            for (Object root : heap.getGCRoots()) {
                reach(((GCRoot) root).getInstance());
            }
            for (Object type : heap.getAllClasses()) {
                follow(((JavaClass) type).getStaticFieldValues());
            }
        }

        Size upToDispatch() {
            return visit(object -> isDispatch(object.getJavaClass()));
        }

        Size fromDispatch() {
            open.addAll(putOff);
            return visit(object -> false);
        }

        private Size visit(Predicate<Instance> stopAt) {
            long heapBytes = 0;
            long directBytes = 0;
            for (Instance object = open.poll(); object != null; object = open.poll()) {
                if (stopAt.test(object)) {
                    putOff.add(object);
                    continue;
                }
                heapBytes += object.getSize();
                directBytes += directBytes(object);
                if (object instanceof ObjectArrayInstance array) {
                    for (Object element : array.getValues()) {
                        reach((Instance) element);
                    }
                } else {
                    follow(object.getFieldValues());
                }
            }
            return new Size(heapBytes, directBytes);
        }

        private void follow(List<?> fields) {
            for (Object field : fields) {
                if (field instanceof ObjectFieldValue reference && !isWeak(reference)) {
                    reach(reference.getInstance());
                }
            }
        }

        private void reach(@Nullable Instance object) {
            if (object != null && seen.add(object.getInstanceId())) {
                open.add(object);
            }
        }

        private static boolean isWeak(FieldValue field) {
            return field.getField().getDeclaringClass().getName().equals("java.lang.ref.Reference");
        }

        private static long directBytes(Instance object) {
            String type = object.getJavaClass().getName();
            boolean inUse = type.startsWith("io.netty.buffer.Pooled")
                    && type.endsWith("DirectByteBuf")
                    && object.getValueOfField("chunk") != null;
            return inUse ? (Integer) object.getValueOfField("maxLength") : 0;
        }
    }
}
