package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Payload;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/**
 * A stock consumer in a process of its own. It prints "ready", and then the key and the sequence of each message, which it
 * acknowledges once it has read a line. It leaves when its input ends.
 */
final class ForeignConsumer implements AutoCloseable {
    private final Process process;
    private final FutureTask<?> relay;

    /** The program takes the service URL, the topic, the subscription and a name. */
    ForeignConsumer(Team team, String name, List<String> program) throws IOException {
        List<String> line = new ArrayList<>(program);
        line.addAll(List.of(team.pulsar.serviceUrl(), team.topic, Team.SUBSCRIPTION, name));
        process = new ProcessBuilder(line)
                .redirectError(team.pulsar.directory().resolve(name + ".log").toFile())
                .start();
        Checker.Tally tally = team.tally(name);
        relay = new FutureTask<>(() -> {
            PrintWriter answers = new PrintWriter(process.outputWriter(UTF_8), true);
            process.inputReader(UTF_8)
                    .lines()
                    .dropWhile(text -> !text.equals("ready"))
                    .skip(1)
                    .forEach(text -> {
                        String[] numbers = text.split(" ", 2);
                        tally.handle(new Payload(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]), 0));
                        answers.println();
                    });
            return null;
        });
        new Thread(relay, "relay-" + name).start();
    }

    static List<String> ofJava(String jars) {
        List<String> line = Programs.java(Path.of("target", "test-classes"), jars);
        line.add(ClassicConsumerMain.class.getName());
        return line;
    }

    void leave() throws Exception {
        process.getOutputStream().close();
        assertThat(process.waitFor(Team.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        assertThat(process.exitValue()).isZero();
    }

    /** Kills it, if it still runs. */
    @Override
    public void close() throws Exception {
        // Unlike the process's own method, this leaves what it has printed to be read.
        process.toHandle().destroyForcibly();
        relay.get(Team.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
}
