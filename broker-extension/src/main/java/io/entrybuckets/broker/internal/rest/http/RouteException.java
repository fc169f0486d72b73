package io.entrybuckets.broker.internal.rest.http;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.util.Objects.requireNonNull;

import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/** A request that we turn down. The reason is one sentence for the caller: the cause, then the fix. */
public final class RouteException extends RuntimeException {
    public static final String REFUSED_OUR_CREDENTIALS =
            "refused the brokers' own credentials: check brokerClientAuthenticationPlugin,"
                    + " brokerClientAuthenticationParameters and superUserRoles.";

    private static final long serialVersionUID = 1;

    private final int status;

    public RouteException(int status, String reason) {
        super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        this.status = status;
    }

    public static RouteException badRequest(String reason) {
        return new RouteException(HTTP_BAD_REQUEST, reason);
    }

    public static RouteException noSuchRoute() {
        return new RouteException(
                HTTP_NOT_FOUND,
                "There is no such route: a topic's are under " + Request.BASE_PATH + "/DOMAIN/TENANT/NAMESPACE/TOPIC.");
    }

    public static RouteException noSuchTopic(TopicName topic) {
        return new RouteException(
                HTTP_NOT_FOUND,
                "Topic " + topic + " does not exist: "
                        + (topic.getDomain() == TopicDomain.persistent
                                ? "check the name, or create it with 'pulsar-admin topics create'."
                                : "check the name, write a classic topic as persistent://..., or create it with 'pulsar-admin scalable-topics create'."));
    }

    int status() {
        return status;
    }

    public String reason() {
        return requireNonNull(getMessage());
    }
}
