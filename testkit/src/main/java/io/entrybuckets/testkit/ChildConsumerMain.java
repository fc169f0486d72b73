package io.entrybuckets.testkit;

import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.slf4j.LoggerFactory;

/** The child's side of a {@link ChildConsumer}. Standard output carries messages, and standard input the answers. */
final class ChildConsumerMain {
    /** The exit status of a child that failed by itself; also the JVM's own for an uncaught exception. */
    static final int FAILED = 1;

    private static final OutputStream PARENT = new FileOutputStream(FileDescriptor.out);

    private ChildConsumerMain() {}

    static List<String> arguments(String serviceUrl, ChildConsumer.Spec spec) {
        AckPolicy acks = spec.ackPolicy();
        return Stream.of(
                        // The JVM's own warnings would otherwise go down the pipe.
                        "-Xlog:disable",
                        "-XX:+DisplayVMOutputToStderr",
                        ChildConsumerMain.class.getName(),
                        serviceUrl,
                        spec.flavor(),
                        spec.topic(),
                        spec.subscription(),
                        spec.name(),
                        acks.messages(),
                        acks.intervalNanos(),
                        acks.whenIdle())
                .map(Object::toString)
                .toList();
    }

    public static void main(String[] args) {
        System.setOut(System.err);
        try {
            consume(args);
        } catch (Exception failure) {
            fail(failure);
        }
    }

    private static void consume(String[] args) throws Exception {
        PulsarClient client = Flavor.valueOf(args[1]).get().serviceUrl(args[0]).build();
        Worker worker = Worker.paused(
                        Worker.consumer(client, args[2], args[3])
                                .consumerName(args[4])
                                .subscribe(),
                        ChildConsumerMain::askParent)
                .ackPolicy(
                        new AckPolicy(Long.parseLong(args[5]), Long.parseLong(args[6]), Boolean.parseBoolean(args[7])));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> leave(client, worker)));
        PARENT.write(ChildConsumer.GO_ON);
        worker.resume().awaitEnd();
        worker.failure().ifPresent(ChildConsumerMain::fail);
    }

    private static void askParent(Payload message) throws IOException {
        PARENT.write(message.encode(Payload.MIN_BYTES));
        if (System.in.read() != ChildConsumer.GO_ON) {
            throw new EOFException("The parent is gone");
        }
    }

    private static void leave(PulsarClient client, Worker worker) {
        try (client) {
            worker.close();
        } catch (Exception | AssertionError failure) {
            fail(failure);
        }
    }

    private static void fail(Throwable failure) {
        LoggerFactory.getLogger(ChildConsumerMain.class).error("The consumer failed", failure);
        Runtime.getRuntime().halt(FAILED);
    }
}
