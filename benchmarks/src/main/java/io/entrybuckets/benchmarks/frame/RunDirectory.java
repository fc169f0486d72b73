package io.entrybuckets.benchmarks.frame;

import java.nio.file.Path;

/** The directory that a script in {@code bin/} sets aside for the logs of this run. */
public final class RunDirectory {
    private RunDirectory() {}

    public static Path path() {
        return Path.of(System.getProperty("run.dir", "target/logs")).toAbsolutePath();
    }

    /** Says why the run failed and where to read more, unless the cause is that the user ended it. */
    public static void explain(String what, Throwable failure) {
        if (!isShuttingDown()) {
            failure.printStackTrace(System.err);
            System.err.println(what + ": " + failure.getMessage() + ". The logs are in " + path());
        }
    }

    /** Whether the user has ended the run. */
    public static boolean isShuttingDown() {
        try {
            // The JVM has no query for this, but refuses to change its hooks once they run.
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }
}
