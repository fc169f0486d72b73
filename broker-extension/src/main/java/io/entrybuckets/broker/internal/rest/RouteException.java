package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.core.Response.Status;
import org.apache.pulsar.common.naming.TopicName;

/** A request that we turn down. The message is one sentence for the caller: the cause, then the fix. */
final class RouteException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Status status;

    RouteException(Status status, String reason) {
        super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        this.status = status;
    }

    static RouteException noSuchTopic(TopicName topic) {
        return new RouteException(
                Status.NOT_FOUND,
                "Topic " + topic + " does not exist: check the name, or create it with 'pulsar-admin scalable-topics"
                        + " create'.");
    }

    Status status() {
        return status;
    }
}
