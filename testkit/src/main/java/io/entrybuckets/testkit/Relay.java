package io.entrybuckets.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Passes TCP connections on to a server on loopback, and breaks them when it is told to. Its monitor guards it. */
public final class Relay implements AutoCloseable {
    /** One connection through it. */
    private static final class Pipe {
        final int number;
        final Socket client;
        final Socket broker;
        volatile boolean abandoned;

        Pipe(int number, Socket client, Socket broker) {
            this.number = number;
            this.client = client;
            this.broker = broker;
        }
    }

    private record Delay(String text, Duration time) {}

    private final ServerSocket listener;
    private final int brokerPort;
    private final Set<Pipe> pipes = new HashSet<>();
    private final AtomicInteger opened = new AtomicInteger();
    private final AtomicReference<@Nullable Delay> delay = new AtomicReference<>();
    private boolean paused;
    private volatile long bytesPerSecond = Long.MAX_VALUE;
    private volatile Duration latency = Duration.ZERO;

    public Relay(int brokerPort) throws IOException {
        this.brokerPort = brokerPort;
        listener = new ServerSocket(Loopback.freePort(), 0, InetAddress.getLoopbackAddress());
        inBackground(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Closes both sides of every connection. */
    public synchronized void cut() {
        List.copyOf(pipes).forEach(this::end);
    }

    /** Closes the client's side of every connection. The broker hears nothing, and must find out by its keep-alive. */
    public synchronized void cutClientsOnly() {
        abandon(number -> true, pipe -> pipe.client);
    }

    /** Closes the broker's side of every connection. The client hears nothing, and goes on writing. */
    public void cutBrokerOnly() {
        cutBrokerOnly(number -> true);
    }

    /** The same for some connections, which are numbered from 0 as they are opened. */
    public synchronized void cutBrokerOnly(IntPredicate numbers) {
        abandon(numbers, pipe -> pipe.broker);
    }

    /** Returns the number of the next connection. */
    public int opened() {
        return opened.get();
    }

    /** Cuts every connection, and ends new ones at once until {@link #resume}. */
    public synchronized void pause() {
        paused = true;
        cut();
    }

    public synchronized void resume() {
        paused = false;
    }

    /** Makes each connection this slow towards the client. */
    public void limit(long newBytesPerSecond) {
        bytesPerSecond = newBytesPerSecond;
    }

    /** Has the connections that are opened from now on take this long each way. */
    public void latency(Duration eachWay) {
        latency = eachWay;
    }

    /** Holds up the next connection on which the broker sends this text, from there on and for this long. */
    public void delayOnce(String text, Duration time) {
        delay.set(new Delay(text, time));
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
    }

    private void abandon(IntPredicate numbers, Function<Pipe, Socket> side) {
        for (Pipe pipe : pipes) {
            if (!pipe.abandoned && numbers.test(pipe.number)) {
                pipe.abandoned = true;
                closeSocket(side.apply(pipe));
            }
        }
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                connect(new Pipe(opened.getAndIncrement(), client, new Socket()));
            } catch (IOException closed) {
                return;
            }
        }
    }

    private synchronized void connect(Pipe pipe) {
        if (paused) {
            end(pipe);
            return;
        }
        pipes.add(pipe);
        try {
            pipe.broker.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), brokerPort), 1_000);
            pipe.broker.setTcpNoDelay(true);
            pipe.client.setTcpNoDelay(true);
            inBackground(() -> copy(pipe, pipe.client, pipe.broker));
            inBackground(() -> copy(pipe, pipe.broker, pipe.client));
        } catch (IOException brokerIsDown) {
            end(pipe);
        }
    }

    /** The side that was left open in an abandoned pipe is read and ignored, until its own end closes it. */
    private void copy(Pipe pipe, Socket from, Socket to) {
        byte[] buffer = new byte[64 << 10];
        Duration eachWay = latency;
        DelayLine line = eachWay.isZero() ? null : new DelayLine(to);
        try {
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                if (from == pipe.broker) {
                    LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(length) / bytesPerSecond);
                    Delay due = delay.get();
                    if (due != null
                            && new String(buffer, 0, length, StandardCharsets.ISO_8859_1).contains(due.text())
                            && delay.compareAndSet(due, null)) {
                        LockSupport.parkNanos(due.time().toNanos());
                    }
                }
                try {
                    if (line != null) {
                        line.write(Arrays.copyOf(buffer, length), eachWay);
                    } else if (!pipe.abandoned) {
                        to.getOutputStream().write(buffer, 0, length);
                    }
                } catch (IOException e) {
                    if (!pipe.abandoned) {
                        throw e;
                    }
                }
            }
        } catch (IOException e) {
            if (pipe.abandoned && from.isClosed()) {
                return;
            }
        }
        end(pipe);
    }

    private synchronized void end(Pipe pipe) {
        pipes.remove(pipe);
        closeSocket(pipe.client);
        closeSocket(pipe.broker);
    }

    private static void closeSocket(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void inBackground(Runnable task) {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
