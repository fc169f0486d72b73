package io.entrybuckets.broker.internal.rest.http;

import static java.net.HttpURLConnection.HTTP_NO_CONTENT;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.common.util.ObjectMapperFactory;

/** An HTTP response. */
public record Reply(int status, Map<String, String> headers, Body body) {
    /** What follows the headers. Whoever gets a reply closes it, whether or not it was written. */
    public interface Body {
        void writeTo(OutputStream out) throws IOException;

        default void close() {}
    }

    public static final Reply NO_CONTENT = new Reply(HTTP_NO_CONTENT, Map.of(), out -> {});

    private static final int TEMPORARY_REDIRECT = 307;

    /** Answers with a value as JSON. Fields that are null are left out. */
    public static Reply json(Object value) {
        return of(HTTP_OK, "application/json", toJson(value));
    }

    /** Answers with JSON that is never whole in memory, of a value that an account holds until it has gone. */
    public static Reply streamed(Object value, Account held) {
        return of(HTTP_OK, "application/json", new Body() {
            @Override
            public void writeTo(OutputStream out) throws IOException {
                ObjectMapperFactory.getMapper().writer().writeValue(out, value);
            }

            @Override
            public void close() {
                held.close();
            }
        });
    }

    /** Answers with a page or a script, such as {@code text/html}. */
    public static Reply text(String mediaType, String body) {
        return of(HTTP_OK, mediaType + "; charset=utf-8", out -> out.write(body.getBytes(UTF_8)));
    }

    /** Answers with one sentence, in Pulsar's {@code {"reason": ...}}. */
    public static Reply error(int status, String reason) {
        return of(status, "application/json", toJson(Map.of("reason", reason)));
    }

    /** Has the caller repeat its request elsewhere. */
    public static Reply redirect(String location) {
        return new Reply(TEMPORARY_REDIRECT, Map.of("Location", location), out -> {});
    }

    public Reply withHeader(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new Reply(status, Map.copyOf(more), body);
    }

    /** Bodies quote users' names and keys, so no browser may take one for a page, and no cache may keep one. */
    private static Reply of(int status, String contentType, Body body) {
        return new Reply(
                status,
                Map.of("Content-Type", contentType, "X-Content-Type-Options", "nosniff", "Cache-Control", "no-store"),
                body);
    }

    private static Body toJson(Object value) {
        byte[] json =
                Failable.get(() -> ObjectMapperFactory.getMapper().writer().writeValueAsBytes(value));
        return out -> out.write(json);
    }
}
