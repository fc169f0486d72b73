package io.entrybuckets.broker.internal.pulsar.boot;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.rest.Routes;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteTable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.pulsar.PulsarVersion;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.web.WebService;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves our routes on the broker's own web ports, behind its own filters: authentication, rate and size limits.
 *
 * <p>Pulsar 4 and 5 run the same Jetty with different servlet APIs, and each API has a servlet holder of its own.
 */
final class WebServer {
    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);

    /** One request's way back, in either servlet API. */
    interface Exchange {
        /** Sets the status and the headers, and gives the body's stream. */
        OutputStream begin(Reply reply) throws IOException;
    }

    private WebServer() {}

    /**
     * Adds the routes to a broker whose web service has started.
     *
     * @throws IllegalStateException if this version of Pulsar has no place for them
     */
    static void install(PulsarService pulsar, Topics topics) {
        serve(pulsar.getWebService(), Request.BASE_PATH, Routes.of(pulsar, topics), /* authenticated= */ true);
        serve(pulsar.getWebService(), Routes.PAGE_PATH, Routes.ofPage(), /* authenticated= */ false);
    }

    private static void serve(WebService web, String path, RouteTable router, boolean authenticated) {
        try {
            List<?> contexts = (List<?>) FieldUtils.readField(web, "handlers", /* forceAccess= */ true);
            Server server = (Server) FieldUtils.readField(web, "server", /* forceAccess= */ true);
            ContextHandlerCollection served = requireNonNull(
                    server.getDescendant(ContextHandlerCollection.class),
                    "its web server has no collection of contexts");
            addServlet(web, path, router, authenticated);

            // Pulsar hands its contexts to Jetty once, before protocol handlers start, so ours has to follow by hand.
            Handler ours = (Handler) contexts.get(contexts.size() - 1);
            served.addHandler(ours);
            served.manage(ours);
            ours.start();
        } catch (Exception e) {
            throw new IllegalStateException(
                    "entry-buckets cannot add its REST routes to Pulsar " + PulsarVersion.getVersion() + " (" + e
                            + "): install the NAR built for this version of Pulsar, or remove entry-buckets from"
                            + " messagingProtocols.",
                    e);
        }
    }

    /** Sends a reply on one of the web server's own threads, since that may block, and ends the exchange. */
    static void send(CompletableFuture<Reply> answer, Executor webThreads, Exchange exchange, Runnable complete) {
        answer.thenAccept(reply -> CompletableFuture.completedFuture(reply)
                .thenRunAsync(() -> write(reply, exchange, complete), webThreads)
                .whenComplete((sent, failure) -> reply.body().close()));
    }

    private static void write(Reply reply, Exchange exchange, Runnable complete) {
        try {
            reply.body().writeTo(exchange.begin(reply));
        } catch (IOException e) {
            LOG.debug("The caller has left before its answer", e);
        } finally {
            complete.run();
        }
    }

    private static void addServlet(WebService web, String path, RouteTable router, boolean authenticated)
            throws ReflectiveOperationException {
        Method add = Stream.of(WebService.class.getMethods())
                .filter(method -> method.getName().equals("addServlet") && method.getParameterCount() == 4)
                .findAny()
                .orElseThrow(() -> new NoSuchMethodException("WebService.addServlet"));
        Class<?> holderType = add.getParameterTypes()[1];
        Class<?> servletType = holderType.getMethod("getServlet").getReturnType();
        Object servlet =
                servletType.getName().startsWith("javax.") ? JavaxServlet.of(router) : JakartaServlet.of(router);
        Object holder = holderType.getConstructor(servletType).newInstance(servlet);
        holderType.getMethod("setAsyncSupported", boolean.class).invoke(holder, true);
        add.invoke(web, path, holder, authenticated, Map.of());
    }
}
