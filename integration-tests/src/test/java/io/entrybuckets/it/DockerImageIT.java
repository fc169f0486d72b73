package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.testkit.Built;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.pulsar.PulsarContainer;
import org.testcontainers.utility.DockerImageName;

/** The shipped Dockerfile gives an image whose broker has the NAR, and whose pulsar-admin has the commands. */
@Tag("slow")
class DockerImageIT {
    private static final String TOPIC = "topic://public/default/orders";

    @Test
    void imageServesOurConsumer() throws Exception {
        assumeDockerEngine();
        Checker checker = new Checker(Group.KEYS);
        try (PulsarContainer pulsar = new PulsarContainer(image()).withStartupTimeout(Duration.ofMinutes(3))) {
            pulsar.start();
            admin(pulsar, "scalable-topics create " + TOPIC);
            admin(pulsar, "entry-buckets enable " + TOPIC);

            try (PulsarClient client = EntryBuckets.builder()
                            .serviceUrl(pulsar.getPulsarBrokerUrl())
                            .build();
                    Publisher publisher = Publisher.to(client, TOPIC, checker);
                    Worker worker =
                            Worker.paused(Worker.consumer(client, TOPIC, "ours").subscribe(), checker.consumer("a"))) {
                publisher.publish(1_000);
                worker.resume();
                checker.awaitComplete().assertExactlyOnce();
            }
        }
    }

    /** Asks only the engine that the user's own docker command would use, and gives its answer as the reason. */
    private static void assumeDockerEngine() throws InterruptedException {
        try {
            Process docker = new ProcessBuilder("docker", "version", "--format", "{{.Server.Version}}")
                    .redirectErrorStream(true)
                    .start();
            String answer = new String(docker.getInputStream().readAllBytes(), UTF_8).strip();
            assumeTrue(docker.waitFor() == 0, "No Docker engine runs: " + answer);
        } catch (IOException e) {
            abort("Docker is not installed: " + e.getMessage());
        }
    }

    private static DockerImageName image() throws IOException {
        String commands = "entry-buckets-cli-" + Release.CURRENT + ".nar";
        String name = new ImageFromDockerfile()
                .withFileFromPath("Dockerfile", Path.of("../packaging/Dockerfile"))
                .withFileFromPath("protocols/entry-buckets.nar", Built.nar())
                .withFileFromPath("cli/" + commands, Path.of("../admin-cli/target/cli", commands))
                .get();
        return DockerImageName.parse(name).asCompatibleSubstituteFor("apachepulsar/pulsar");
    }

    private static void admin(PulsarContainer pulsar, String arguments) throws Exception {
        var result = pulsar.execInContainer(("bin/pulsar-admin " + arguments).split(" ", -1));
        assertThat(result.getExitCode()).as(result.getStderr()).isZero();
    }
}
