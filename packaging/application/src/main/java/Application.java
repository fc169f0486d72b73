import io.entrybuckets.client.EntryBuckets;
import java.time.Duration;
import org.apache.pulsar.client.api.v5.schema.Schema;

public class Application {
    public static void main(String[] arguments) throws Exception {
        try (var client = EntryBuckets.builder().serviceUrl(arguments[0]).build()) {
            var consumer = client.newStreamConsumer(Schema.string()).topic("orders").subscriptionName("billing").subscribe();
            client.newProducer(Schema.string()).topic("orders").create().newMessage().key("ada").value("hello").send();
            System.out.println(consumer.receive(Duration.ofMinutes(1)).value());
        }
    }
}
