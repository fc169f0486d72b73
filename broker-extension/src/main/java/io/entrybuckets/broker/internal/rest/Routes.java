package io.entrybuckets.broker.internal.rest;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.PulsarVersion;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.web.WebService;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;

/** Serves our routes on the broker's own web ports, behind its own filters: authentication, rate and size limits. */
public final class Routes {
    static final String BASE_PATH = "/admin/v2/entry-buckets";

    private Routes() {}

    /**
     * Adds the routes to a broker whose web service has started.
     *
     * @throws IllegalStateException if this version of Pulsar has no place for them
     */
    public static void install(PulsarService pulsar) {
        WebService web = pulsar.getWebService();
        List<?> contexts = field(web, "handlers", List.class);
        ContextHandlerCollection served =
                field(web, "server", Server.class).getDescendant(ContextHandlerCollection.class);
        if (served == null) {
            throw unsupported(new IllegalStateException("its web server has no collection of contexts"));
        }

        web.addRestResource(
                BASE_PATH,
                /* requiresAuthentication= */ true,
                Map.of(WebService.ATTRIBUTE_PULSAR_NAME, pulsar),
                /* useSharedJsonMapperProvider= */ false,
                TopicResource.class,
                ErrorMapper.class);

        // Pulsar hands its contexts to Jetty once, before protocol handlers start, so ours has to follow by hand.
        try {
            Handler ours = (Handler) contexts.get(contexts.size() - 1);
            served.addHandler(ours);
            served.manage(ours);
            ours.start();
        } catch (Exception e) {
            throw unsupported(e);
        }
    }

    private static <T> T field(WebService web, String name, Class<T> type) {
        try {
            Field field = WebService.class.getDeclaredField(name);
            field.setAccessible(true);
            return type.cast(field.get(web));
        } catch (ReflectiveOperationException | RuntimeException e) {
            throw unsupported(e);
        }
    }

    private static IllegalStateException unsupported(Exception cause) {
        return new IllegalStateException(
                "entry-buckets cannot add its REST routes to Pulsar " + PulsarVersion.getVersion() + " (" + cause
                        + "): install the NAR built for this version of Pulsar, or remove entry-buckets from"
                        + " messagingProtocols.",
                cause);
    }
}
