package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.NotAllowedException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.Response.ResponseBuilder;
import jakarta.ws.rs.core.Response.Status;
import jakarta.ws.rs.ext.ExceptionMapper;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.common.policies.data.ErrorData;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives every failure a status and one sentence, in Pulsar's {@code {"reason": ...}}. Stack traces go to the log. */
public final class ErrorMapper implements ExceptionMapper<Throwable> {
    private static final Logger log = LoggerFactory.getLogger(ErrorMapper.class);

    @Override
    public Response toResponse(Throwable failure) {
        if (failure instanceof RouteException refused) {
            return error(Response.status(refused.status()), String.valueOf(refused.getMessage()));
        }
        if (failure instanceof TimeoutException) {
            return error(
                    Response.status(Status.GATEWAY_TIMEOUT),
                    "The broker did not finish within " + TopicResource.TIMEOUT_SECONDS
                            + " s: check its metadata store, then repeat the request, which is safe.");
        }
        if (failure instanceof WebApplicationException web && isJerseysOrARedirect(web.getResponse())) {
            return describe(web);
        }
        log.error("An entry-buckets request failed", failure);
        return error(
                Response.serverError(),
                "The broker failed with " + failure.getClass().getSimpleName() + ": its log has the details.");
    }

    /** Pulsar's own exceptions come with a body, which may hold a stack trace. */
    private static boolean isJerseysOrARedirect(Response response) {
        return !response.hasEntity() && response.getStatusInfo().getFamily() != Status.Family.SERVER_ERROR;
    }

    private static Response describe(WebApplicationException failure) {
        Response response = failure.getResponse();
        if (response.getStatusInfo().getFamily() == Status.Family.REDIRECTION) {
            return response;
        }
        ResponseBuilder sameHeaders = Response.fromResponse(response);
        if (failure instanceof NotAllowedException) {
            return error(sameHeaders, "This route does not take that method: the Allow header lists those it does.");
        }
        if (response.getStatus() == Status.NOT_FOUND.getStatusCode()) {
            return error(
                    sameHeaders, "There is no such route: use " + Routes.BASE_PATH + "/topic/TENANT/NAMESPACE/TOPIC.");
        }
        return error(sameHeaders, response.getStatusInfo().getReasonPhrase() + ": this route answers in JSON.");
    }

    private static Response error(ResponseBuilder response, String reason) {
        return response.type(MediaType.APPLICATION_JSON)
                .entity(new ErrorData(reason))
                .build();
    }
}
