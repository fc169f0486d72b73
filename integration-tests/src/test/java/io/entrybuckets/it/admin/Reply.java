package io.entrybuckets.it.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.testkit.Deployment;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.apache.pulsar.common.naming.TopicName;

/** What a route answered to a plain HTTP client. */
record Reply(int status, String body) {
    static final ObjectMapper JSON = new ObjectMapper();

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Sends a request to a path under the base path. {@code headers} are names and values in turn. */
    static Reply to(Deployment pulsar, String method, String path, String... headers) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create(pulsar.webUrl() + "/admin/v2/entry-buckets/" + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofMinutes(1));
        if (headers.length > 0) {
            request.headers(headers);
        }
        HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        return new Reply(response.statusCode(), response.body());
    }

    static String path(String topic) {
        return TopicName.get(topic).getRestPath();
    }

    JsonNode json() throws IOException {
        assertThat(status).as(body).isEqualTo(200);
        return JSON.readTree(body);
    }

    void assertDone() {
        assertThat(this).isEqualTo(new Reply(204, ""));
    }

    void assertError(int expectedStatus, String... words) throws IOException {
        assertThat(status).as(body).isEqualTo(expectedStatus);
        assertThat(JSON.readTree(body).path("reason").asText())
                .contains(words)
                .hasLineCount(1)
                .endsWith(".")
                .doesNotContain("Exception");
    }
}
