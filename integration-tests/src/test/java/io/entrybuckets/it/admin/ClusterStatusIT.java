package io.entrybuckets.it.admin;

import static io.entrybuckets.it.admin.Reply.path;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Cluster;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterStatusIT {
    @Test
    void anyBrokerAnswersForAnyOwnerOrSaysWhyItCannot() throws Exception {
        try (Cluster cluster = Cluster.builder().start()) {
            String topic = cluster.createTopic(1, 4);
            Broker owner = cluster.owner(topic, 0);
            Broker asked = cluster.other(owner);

            Tool.ALONE.run(asked.webUrl(), "enable", topic).succeeded();
            assertThat(status(owner, topic).get("enabled").booleanValue()).isTrue();
            assertThat(status(asked, topic)).isEqualTo(status(owner, topic));
            assertThat(status(asked, topic).at("/segments/0/broker").asText()).isEqualTo(owner.id());

            assertThat(Tool.ALONE.run(asked.webUrl(), "doctor", topic).succeeded())
                    .startsWith("Nothing is wrong");

            owner.withNar(false).restart();
            cluster.move(topic, 0, owner);

            Tool.Output incomplete = Tool.ALONE.run(asked.webUrl(), "status", topic);
            assertThat(incomplete.out()).contains("is enabled", "(no answer)");
            assertThat(incomplete.err()).contains("Segment 0", owner.id(), "does not run entry-buckets");
            assertThat(incomplete.exitCode()).isEqualTo(7);
            assertThat(Tool.ALONE
                            .run(asked.webUrl(), "doctor", "--namespace", "public/default")
                            .out())
                    .contains("[no-nar]", "Broker " + owner.id() + " does not run");
        }
    }

    private static JsonNode status(Broker broker, String topic) throws Exception {
        var response = broker.http("GET", "/admin/v2/entry-buckets/" + path(topic));
        return new Reply(response.statusCode(), response.body()).json();
    }
}
