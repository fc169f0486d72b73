package io.entrybuckets.broker.internal.rest.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.ByteArrayOutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class RouteTableTest {
    private final RouteTable router = new RouteTable();

    @Test
    void aHandlerGetsThePathsPartsAsSentAndTheQueryDecoded() {
        router.add(
                "GET",
                "/things/{name}",
                request -> CompletableFuture.completedFuture(
                        Reply.text("text/plain", request.variable("name") + " " + request.required("key"))));

        assertThat(textOf(answer("GET", "/things/a%2Fb/", "monkey=1&key=gr%C3%BC%C3%9F+%26%3D")))
                .isEqualTo("a%2Fb grüß &=");
        assertThat(answer("HEAD", "/things/a", "key=").status()).isEqualTo(200);
        assertError(answer("GET", "/things/a", "monkey=1"), 400, "'key' is missing");
        assertError(answer("GET", "/things/a", "key=100%"), 400, "%25");
        assertError(answer("GET", "/things//", "key=1"), 404, "no such route");
    }

    @Test
    void aWrongMethodIsToldTheRightOnes() {
        router.add("PUT", "/things", request -> CompletableFuture.completedFuture(Reply.NO_CONTENT));
        router.add("GET", "/things", request -> CompletableFuture.completedFuture(Reply.NO_CONTENT));

        Reply reply = answer("POST", "/things", null);

        assertError(reply, 405, "GET, PUT");
        assertThat(reply.headers()).containsEntry("Allow", "GET, PUT");
    }

    @Test
    void anUnforeseenFailureStaysInTheLog() {
        router.add("GET", "/things", request -> {
            throw new IllegalStateException("private detail");
        });

        Reply reply = answer("GET", "/things", null);

        assertError(reply, 500, "log");
        assertThat(textOf(reply)).doesNotContain("private detail");
    }

    @Test
    void aWaitThatRanOutSaysThatRepeatingIsSafe() {
        router.add("GET", "/things", request -> CompletableFuture.failedFuture(new TimeoutException()));

        assertError(answer("GET", "/things", null), 504, "20 s", "repeat");
    }

    private Reply answer(String method, String path, String query) {
        Caller anyone = new Caller(null, null, null, "127.0.0.1", null);
        return router.answer(Request.of(method, Request.BASE_PATH + path, query, false, anyone))
                .join();
    }

    private static String textOf(Reply reply) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        assertDoesNotThrow(() -> reply.body().writeTo(body));
        return body.toString(UTF_8);
    }

    private static void assertError(Reply reply, int status, String... words) {
        assertThat(reply.status()).isEqualTo(status);
        assertThat(textOf(reply)).startsWith("{\"reason\":").contains(words);
        assertThat(reply.headers()).containsEntry("Content-Type", "application/json");
    }
}
