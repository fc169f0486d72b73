package io.entrybuckets.testkit;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** Writes what it is given after a delay, in order, as a long wire does. For one thread. */
final class DelayLine {
    /** At 64 KB each, more than a round trip holds on any link that is measured. */
    private static final int MAX_PIECES = 1_024;

    private record Piece(long dueNanos, ByteBuffer bytes) {}

    private final BlockingQueue<Piece> pieces = new ArrayBlockingQueue<>(MAX_PIECES);
    private final Socket to;

    DelayLine(Socket to) {
        this.to = to;
        Thread thread = new Thread(this::run, "delay-line");
        thread.setDaemon(true);
        thread.start();
    }

    void write(byte[] bytes, Duration delay) throws IOException {
        try {
            while (!pieces.offer(
                    new Piece(System.nanoTime() + delay.toNanos(), ByteBuffer.wrap(bytes)), 1, TimeUnit.SECONDS)) {
                if (to.isClosed()) {
                    throw new IOException("The other side has closed");
                }
            }
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }

    private void run() {
        try (to) {
            while (!to.isClosed()) {
                Piece piece = pieces.poll(1, TimeUnit.SECONDS);
                if (piece != null) {
                    TimeUnit.NANOSECONDS.sleep(piece.dueNanos() - System.nanoTime());
                    to.getOutputStream().write(piece.bytes().array());
                }
            }
        } catch (IOException | InterruptedException closed) {
            pieces.clear();
        }
    }
}
