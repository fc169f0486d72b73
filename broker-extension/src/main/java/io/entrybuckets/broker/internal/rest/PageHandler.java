package io.entrybuckets.broker.internal.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the live page's files. They hold no data: the page asks the other routes, with its user's credentials. */
final class PageHandler {
    static final String INDEX = "index.html";

    private static final Pattern FILE = Pattern.compile("[a-z]+\\.(html|css|js|svg)");
    private static final Map<String, String> MEDIA_TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private PageHandler() {}

    static CompletableFuture<Reply> file(String name) {
        Matcher parts = FILE.matcher(name);
        try (InputStream in = parts.matches() ? PageHandler.class.getResourceAsStream("page/" + name) : null) {
            if (in == null) {
                throw RouteException.noSuchRoute();
            }
            return CompletableFuture.completedFuture(
                    Reply.text(requireNonNull(MEDIA_TYPES.get(parts.group(1))), new String(in.readAllBytes(), UTF_8))
                            .withHeader("Content-Security-Policy", POLICY));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
