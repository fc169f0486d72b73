package io.entrybuckets.admin.internal.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Optional;

/** An encoded path under our base path, with its query. */
public record Route(String encoded) {
    public Route with(String name, String value) {
        return new Route(encoded + (encoded.contains("?") ? "&" : "?") + name + "=" + URLEncoder.encode(value, UTF_8));
    }

    public Route with(String name, Optional<String> value) {
        return value.map(given -> with(name, given)).orElse(this);
    }
}
