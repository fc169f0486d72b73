package io.entrybuckets.broker.internal.rest.http;

import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.broker.authentication.AuthenticationDataSource;
import org.apache.pulsar.broker.web.AuthenticationFilter;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a request, as the broker's authentication filter found.
 *
 * @param originalRole whom a proxy speaks for
 * @param listener the name of the one that the request came in by. Pulsar 4 has none on its web ports
 */
public record Caller(
        @Nullable String role,
        @Nullable String originalRole,
        @Nullable AuthenticationDataSource credentials,
        String address,
        @Nullable String listener) {

    /** Reads a servlet request's attributes and headers. */
    public static Caller of(
            Function<String, @Nullable Object> attributes, Function<String, @Nullable String> headers, String address) {
        return new Caller(
                (String) attributes.apply(AuthenticationFilter.AuthenticatedRoleAttributeName),
                StringUtils.trimToNull(headers.apply("X-Original-Principal")),
                (AuthenticationDataSource) attributes.apply(AuthenticationFilter.AuthenticatedDataAttributeName),
                address,
                (String) attributes.apply("listenerName"));
    }

    /** Names the role that has authenticated too, since without authorization nobody checks the other. */
    String forAudit() {
        String authenticated = "Role '" + Objects.requireNonNullElse(role, "anonymous") + "'";
        return originalRole == null ? authenticated : authenticated + " for '" + originalRole + "'";
    }

    /** Returns whose rights count. */
    String actingRole() {
        return originalRole != null ? originalRole : Objects.requireNonNullElse(role, "anonymous");
    }
}
