package io.entrybuckets.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A child JVM with a directory and a log of its own. It can be started again after it ends, and never outlives this
 * JVM. One thread at a time drives it.
 */
public class Child {
    private static final Duration START_LIMIT = Duration.ofMinutes(3);
    private static final int EXIT_LIMIT_SECONDS = 90;
    private static final int LOG_TAIL_CHARS = 4_000;

    /**
     * Kills the child when its own input ends, which is when this JVM does. Unlike a shutdown hook, that also covers
     * kill -9, and it puts nothing of ours in the child.
     */
    private static final String WATCHDOG = "trap '' INT HUP TERM; read -r line; kill -KILL \"$0\"";

    private static final List<String> OPENED_PACKAGES = List.of(
            "java.base/java.io",
            "java.base/java.lang",
            "java.base/java.nio",
            "java.base/java.util",
            "java.base/java.util.zip",
            "java.base/sun.net",
            "java.base/sun.nio.ch",
            "java.base/jdk.internal.misc",
            "java.base/jdk.internal.platform",
            "java.management/sun.management",
            "jdk.management/com.sun.management.internal");

    /** How to run a child. {@code main} is the class and its arguments. */
    record Command(Jdk jdk, String classPath, List<String> jvmOptions, List<String> main) {
        Command(String classPath, List<String> jvmOptions, List<String> main) {
            this(Jdk.CURRENT, classPath, jvmOptions, main);
        }
    }

    private final Path directory;
    private final Command command;
    private final ClassArchive archive;
    private volatile @Nullable Process process;
    private volatile boolean frozen;

    Child(Path directory, Command command) throws IOException {
        this.directory = Files.createDirectories(directory).toAbsolutePath();
        this.command = command;
        archive = new ClassArchive(command.jdk(), command.classPath());
    }

    static String classPathAfter(List<Path> first) {
        return Stream.concat(first.stream().map(Path::toString), Stream.of(System.getProperty("java.class.path")))
                .collect(Collectors.joining(File.pathSeparator));
    }

    public String name() {
        return directory.getFileName().toString();
    }

    public Path directory() {
        return directory;
    }

    /** The log of every run so far. */
    public Path logFile() {
        return directory.resolveSibling(name() + ".log");
    }

    public String log() throws IOException {
        return new String(Files.readAllBytes(logFile()), UTF_8);
    }

    public long pid() {
        return process().pid();
    }

    /** User and system time of all threads, since the last start. */
    public Duration cpuTime() {
        return process()
                .info()
                .totalCpuDuration()
                .orElseThrow(() -> new IllegalStateException(name() + " is not running"));
    }

    public boolean isAlive() {
        Process current = process;
        return current != null && current.isAlive();
    }

    public boolean isFrozen() {
        return frozen && isAlive();
    }

    /** Starts it, on the same ports and data as before, and waits until it serves. */
    public void start() throws Exception {
        launch();
        awaitReady();
    }

    /** Stops it gracefully if it is running, and starts it again. */
    public void restart() throws Exception {
        stop();
        start();
    }

    /** Sends SIGTERM and waits for the end. */
    public void stop() throws Exception {
        if (isAlive()) {
            process().toHandle().destroy();
            if (isFrozen()) {
                thaw();
            }
            awaitExit();
        }
    }

    /** Sends SIGKILL and waits for the end, after which the ports are free. */
    public void kill() throws Exception {
        if (isAlive()) {
            process().toHandle().destroyForcibly();
            awaitExit();
        }
    }

    /** Sends SIGSTOP: connections stay open and nothing answers. */
    public void freeze() throws Exception {
        signal("STOP");
        frozen = true;
    }

    public void thaw() throws Exception {
        signal("CONT");
        frozen = false;
    }

    /** Runs a diagnostic command such as {@code GC.run} or {@code Thread.print}, and returns what it printed. */
    public String jcmd(String... arguments) throws Exception {
        return run(Stream.concat(Stream.of(Jdk.CURRENT.tool("jcmd"), Long.toString(pid())), Stream.of(arguments))
                .toList());
    }

    void launch() throws IOException {
        if (isAlive()) {
            throw new IllegalStateException(name() + " is already running");
        }
        Files.writeString(directory.resolve("log4j2.properties"), Built.resource("child-log4j2.properties"));
        ProcessBuilder builder = new ProcessBuilder(commandLine())
                .directory(directory.toFile())
                .redirectOutput(output())
                .redirectError(Redirect.appendTo(logFile().toFile()));
        // Not an option, so that hundreds of jars do not fill every process listing.
        builder.environment().put("CLASSPATH", command.classPath());
        Process started = builder.start();
        process = started;
        frozen = false;
        Process watchdog = new ProcessBuilder("sh", "-c", WATCHDOG, Long.toString(started.pid())).start();
        // Through the handle, because Process.destroy would also end the watchdog's input.
        started.onExit().thenRun(watchdog.toHandle()::destroyForcibly);
    }

    /** Lets later children of the same class path start from the classes that this one has loaded. */
    final void shareClasses() throws Exception {
        archive.makeFrom(this);
    }

    /** Runs a tool, rather than a server. */
    final void runToEnd() throws Exception {
        launch();
        if (awaitExit() != 0) {
            throw failure();
        }
    }

    Redirect output() {
        return Redirect.appendTo(logFile().toFile());
    }

    void awaitReady() throws Exception {}

    /** Waits for a step of start-up, and fails at once, with the end of the log, if the child dies instead. */
    final void awaitWhileAlive(String what, Callable<Boolean> condition) throws Exception {
        Await.until(name() + " " + what + "; see " + logFile(), START_LIMIT, () -> {
            if (!isAlive()) {
                throw failure();
            }
            return condition.call();
        });
    }

    final int awaitExit() throws InterruptedException, TimeoutException {
        if (!process().waitFor(EXIT_LIMIT_SECONDS, SECONDS)) {
            throw new TimeoutException(name() + " did not end in " + EXIT_LIMIT_SECONDS + " s; see " + logFile());
        }
        return process().exitValue();
    }

    final IOException failure() throws IOException {
        String log = log();
        return new IOException("%s ended with status %d. The end of %s:%n%s"
                .formatted(
                        name(),
                        process().exitValue(),
                        logFile(),
                        log.substring(Math.max(0, log.length() - LOG_TAIL_CHARS))));
    }

    final Process process() {
        Process current = process;
        if (current == null) {
            throw new IllegalStateException(name() + " was never started");
        }
        return current;
    }

    private List<String> commandLine() {
        List<String> line = new ArrayList<>();
        line.add(command.jdk().tool("java"));
        OPENED_PACKAGES.forEach(name -> line.add("--add-opens=" + name + "=ALL-UNNAMED"));
        line.add("--enable-native-access=ALL-UNNAMED");
        line.add("-XX:+ExitOnOutOfMemoryError");
        line.add("-Djava.net.preferIPv4Stack=true");
        // As Pulsar's own start script does, so that Netty keeps its fast direct buffers on a recent JDK.
        line.add("-Dio.netty.tryReflectionSetAccessible=true");
        if (command.jdk().feature() >= 23) {
            line.add("--sun-misc-unsafe-memory-access=allow");
        }
        line.add("-Dlog4j2.configurationFile="
                + directory.resolve("log4j2.properties").toUri());
        line.add("-Dtestkit.log.level=" + System.getProperty("testkit.log.level", "info"));
        archive.jvmOption().ifPresent(line::add);
        line.addAll(command.jvmOptions());
        line.addAll(command.main());
        return line;
    }

    private void signal(String signal) throws Exception {
        if (!isAlive()) {
            throw new IllegalStateException(name() + " is not running");
        }
        run(List.of("sh", "-c", "kill -s \"$0\" \"$1\"", signal, Long.toString(pid())));
    }

    private String run(List<String> line) throws Exception {
        Path output = directory.resolve("command.out");
        Process tool = new ProcessBuilder(line)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        if (!tool.waitFor(EXIT_LIMIT_SECONDS, SECONDS) || tool.exitValue() != 0) {
            tool.destroyForcibly();
            throw new IOException(line + " failed: " + Files.readString(output));
        }
        return Files.readString(output);
    }
}
