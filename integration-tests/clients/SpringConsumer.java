import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import org.apache.pulsar.client.api.SubscriptionType;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.pulsar.annotation.PulsarListener;

/** A Key_Shared listener on default settings. It talks as ForeignConsumer says. */
@EnableAutoConfiguration
public class SpringConsumer {
    private static final PrintStream OUT = System.out;
    private static final Semaphore ANSWERS = new Semaphore(0);

    @PulsarListener(
            topics = "${topic}",
            subscriptionName = "${subscription}",
            subscriptionType = SubscriptionType.Key_Shared)
    void handle(byte[] bytes) throws InterruptedException {
        ByteBuffer value = ByteBuffer.wrap(bytes);
        OUT.println(value.getInt() + " " + value.getInt());
        ANSWERS.acquire();
    }

    public static void main(String[] arguments) {
        System.setOut(System.err);
        OUT.println("ready");
        var context = SpringApplication.run(
                SpringConsumer.class,
                "--spring.pulsar.client.service-url=" + arguments[0],
                "--topic=" + arguments[1],
                "--subscription=" + arguments[2],
                "--spring.pulsar.consumer.name=" + arguments[3]);
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(line -> ANSWERS.release());
        // The test still reads what is printed from here on.
        ANSWERS.release(Integer.MAX_VALUE / 2);
        System.exit(SpringApplication.exit(context));
    }
}
