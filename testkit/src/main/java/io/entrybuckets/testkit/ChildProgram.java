package io.entrybuckets.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A main class of this JVM's class path, in a child JVM that can be killed. */
public final class ChildProgram extends Child implements AutoCloseable {
    private static final int HEAP_MEGABYTES = 256;

    private final String readyText;

    private ChildProgram(Deployment pulsar, List<Path> first, String readyText, List<String> main) throws IOException {
        super(
                Files.createTempDirectory(pulsar.directory(), "program-"),
                new Command(classPathAfter(first), Tuning.QUICK_START.jvmOptions(HEAP_MEGABYTES), main));
        this.readyText = readyText;
    }

    /** Returns once the program has printed {@code readyText}. */
    public static ChildProgram start(Deployment pulsar, String readyText, Class<?> main, String... arguments)
            throws Exception {
        return start(pulsar, List.of(), readyText, main, arguments);
    }

    /** The same, with jars that come before this JVM's class path. */
    public static ChildProgram start(
            Deployment pulsar, List<Path> first, String readyText, Class<?> main, String... arguments)
            throws Exception {
        ChildProgram child = new ChildProgram(
                pulsar,
                first,
                readyText,
                Stream.concat(Stream.of(main.getName()), Stream.of(arguments)).toList());
        try {
            child.start();
            return child;
        } catch (Exception failure) {
            child.kill();
            throw failure;
        }
    }

    @Override
    void awaitReady() throws Exception {
        awaitWhileAlive("prints " + readyText, () -> log().contains(readyText));
    }

    @Override
    public void close() throws Exception {
        kill();
    }
}
