package io.entrybuckets.testkit;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ThreadLocalRandom;

/** The one address that child JVMs listen on, and its ports. */
final class Loopback {
    static final String HOST = "127.0.0.1";

    // Below the ephemeral range, where an outgoing connection could take the port of a server that is restarting.
    // Each JVM of a test run has a share of its own, because a port is found free long before a server takes it.
    private static final int PORTS = 5_500;
    private static final int FIRST_PORT = 10_000 + Integer.getInteger("testkit.fork", 0) % 4 * PORTS;

    /** Guarded by the class. Starts anywhere, so that builds running side by side seldom meet. */
    private static int cursor = ThreadLocalRandom.current().nextInt(PORTS);

    private Loopback() {}

    static synchronized int freePort() throws IOException {
        for (int tried = 0; tried < PORTS; tried++) {
            cursor = (cursor + 1) % PORTS;
            if (isFree(FIRST_PORT + cursor)) {
                return FIRST_PORT + cursor;
            }
        }
        throw new BindException("No port is free on " + HOST);
    }

    static boolean accepts(int port) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 1_000);
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    static String interfaceName() throws IOException {
        return NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress())
                .getName();
    }

    private static boolean isFree(int port) throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            return true;
        } catch (BindException taken) {
            return false;
        }
    }
}
