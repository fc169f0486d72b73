package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.Encoded;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.AsyncResponse;
import jakarta.ws.rs.container.Suspended;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.pulsar.broker.web.PulsarWebResource;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;

/** Routing: for each method and path, the access it takes and its handler. Jersey makes one instance per request. */
@Path("/{domain}/{tenant}/{namespace}/{topic}")
@Produces(MediaType.APPLICATION_JSON)
public final class TopicResource extends PulsarWebResource {
    static final int TIMEOUT_SECONDS = 20;

    private final TopicPath path;

    public TopicResource(
            @PathParam("domain") String domain,
            @PathParam("tenant") String tenant,
            @PathParam("namespace") String namespace,
            @PathParam("topic") @Encoded String encodedTopic) {
        this.path = new TopicPath(domain, tenant, namespace, encodedTopic);
    }

    @PUT
    public void enable(@Suspended AsyncResponse response) {
        serve(response, Access.WRITE, new OptInHandler(pulsar())::enable);
    }

    @DELETE
    public void disable(@Suspended AsyncResponse response) {
        serve(response, Access.WRITE, new OptInHandler(pulsar())::disable);
    }

    @GET
    public void status(@Suspended AsyncResponse response) {
        serve(response, Access.READ, new TopicStatusHandler(pulsar())::status);
    }

    /** Only a segment's owner knows its consumers: any other broker redirects to it. */
    @GET
    @Path("/segments/{segmentId}")
    public void segmentStatus(
            @Suspended AsyncResponse response,
            @PathParam("segmentId") long segmentId,
            @QueryParam("authoritative") boolean authoritative) {
        var handler = new SegmentStatusHandler(pulsar(), log -> validateTopicOwnershipAsync(log, authoritative));
        serve(response, Access.READ, topic -> handler.status(topic, segmentId));
    }

    /** No handler runs before the caller is authorized, so a refusal says nothing of whether the topic exists. */
    private void serve(AsyncResponse response, Access access, Function<TopicName, CompletableFuture<?>> handler) {
        TopicName topic = path.toTopicName();
        var caller = new Access.Caller(clientAppId(), originalPrincipal(), clientAuthData());
        access.require(pulsar(), caller, topic)
                .thenCompose(allowed -> handler.apply(topic))
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .whenComplete((result, failure) -> {
                    if (failure == null) {
                        response.resume(result == null ? Response.noContent().build() : result);
                    } else {
                        response.resume(FutureUtil.unwrapCompletionException(failure));
                    }
                });
    }
}
