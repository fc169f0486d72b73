package io.entrybuckets.quorum.internal.pulsar;

/** Makes the module's threads. */
final class Threads {
    private Threads() {}

    /** A daemon, so that one which waits for a dead cluster keeps no JVM alive. */
    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}
