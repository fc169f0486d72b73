package io.entrybuckets.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Worker} in a child JVM, to be killed, frozen and thawed. {@link #stop} makes it leave gracefully.
 *
 * <p>Its handler runs in this JVM: the child writes each message to a pipe and waits for the answer. So the handler
 * sees messages when the child is handed them and in true order with those of other consumers, and a kill can lose
 * only one that was not acknowledged. A checker's {@link Checker.Tally#repeats()} tells what came late after a thaw.
 */
public final class ChildConsumer extends Child implements AutoCloseable {
    static final int GO_ON = 1;

    private static final int HEAP_MEGABYTES = 256;
    private static final int RELAY_LIMIT_SECONDS = 60;

    /** What the child subscribes to, and how it acknowledges. */
    public record Spec(Flavor flavor, String topic, String subscription, String name, AckPolicy ackPolicy) {
        public Spec(Flavor flavor, String topic, String subscription, String name) {
            this(flavor, topic, subscription, name, AckPolicy.EACH);
        }
    }

    private final Handler handler;
    private volatile boolean subscribed;
    private @Nullable FutureTask<?> relay;

    private ChildConsumer(Deployment pulsar, Spec spec, Handler handler, List<Path> first) throws IOException {
        super(
                Files.createTempDirectory(pulsar.directory(), "consumer-"),
                new Command(
                        classPathAfter(first),
                        Tuning.QUICK_START.jvmOptions(HEAP_MEGABYTES),
                        ChildConsumerMain.arguments(pulsar.serviceUrl(), spec)));
        this.handler = handler;
    }

    /** Returns once the child has subscribed. */
    public static ChildConsumer start(Deployment pulsar, Spec spec, Handler handler) throws Exception {
        return start(pulsar, spec, handler, List.of());
    }

    /** The same, with jars that come before this JVM's class path. */
    public static ChildConsumer start(Deployment pulsar, Spec spec, Handler handler, List<Path> first)
            throws Exception {
        ChildConsumer child = new ChildConsumer(pulsar, spec, handler, first);
        try {
            child.start();
            return child;
        } catch (Exception failure) {
            child.kill();
            throw failure;
        }
    }

    /** Kills the child if it still runs. Fails if it had failed, or the handler has. */
    @Override
    public void close() throws Exception {
        kill();
        if (relay != null) {
            try {
                relay.get(RELAY_LIMIT_SECONDS, TimeUnit.SECONDS);
            } catch (ExecutionException failure) {
                throw new AssertionError("The handler of " + name() + " failed", failure.getCause());
            }
        }
        if (awaitExit() == ChildConsumerMain.FAILED) {
            throw failure();
        }
    }

    @Override
    Redirect output() {
        return Redirect.PIPE;
    }

    @Override
    void awaitReady() throws Exception {
        subscribed = false;
        Process child = process();
        relay = new FutureTask<>(() -> {
            relay(child.getInputStream(), child.getOutputStream());
            return null;
        });
        Thread thread = new Thread(relay, "relay-" + name());
        thread.setDaemon(true);
        thread.start();
        awaitWhileAlive("has subscribed", () -> subscribed);
    }

    private void relay(InputStream messages, OutputStream answers) throws Exception {
        subscribed = messages.read() == GO_ON;
        byte[] message = new byte[Payload.MIN_BYTES];
        while (messages.readNBytes(message, 0, message.length) == message.length) {
            handler.handle(Payload.decode(message));
            try {
                answers.write(GO_ON);
                answers.flush();
            } catch (IOException killed) {
                return;
            }
        }
    }
}
