package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_NO_CONTENT;
import static java.net.HttpURLConnection.HTTP_OK;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.pulsar.common.util.ObjectMapperFactory;

/** An HTTP response. Its body is sent as UTF-8. */
public record Reply(int status, Map<String, String> headers, String body) {
    static final Reply NO_CONTENT = new Reply(HTTP_NO_CONTENT, Map.of(), "");

    private static final int TEMPORARY_REDIRECT = 307;

    /** Answers with a value as JSON. Fields that are null are left out. */
    static Reply json(Object value) {
        return of(HTTP_OK, "application/json", toJson(value));
    }

    /** Answers with a page or a script, such as {@code text/html}. */
    static Reply text(String mediaType, String body) {
        return of(HTTP_OK, mediaType + "; charset=utf-8", body);
    }

    /** Answers with one sentence, in Pulsar's {@code {"reason": ...}}. */
    static Reply error(int status, String reason) {
        return of(status, "application/json", toJson(Map.of("reason", reason)));
    }

    /** Has the caller repeat its request elsewhere. */
    static Reply redirect(String location) {
        return new Reply(TEMPORARY_REDIRECT, Map.of("Location", location), "");
    }

    Reply withHeader(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new Reply(status, Map.copyOf(more), body);
    }

    /** Bodies quote users' names and keys, so no browser may take one for a page, and no cache may keep one. */
    private static Reply of(int status, String contentType, String body) {
        return new Reply(
                status,
                Map.of("Content-Type", contentType, "X-Content-Type-Options", "nosniff", "Cache-Control", "no-store"),
                body);
    }

    private static String toJson(Object value) {
        try {
            return ObjectMapperFactory.getMapper().writer().writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
