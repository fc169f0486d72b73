package io.entrybuckets.broker.internal.pulsar.boot;

import io.entrybuckets.broker.internal.rest.http.Caller;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteTable;
import javax.servlet.AsyncContext;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/** Our routes in Pulsar 4's servlet API. */
@SuppressWarnings("serial") // It never leaves the broker.
final class JavaxServlet extends HttpServlet {
    private final RouteTable router;

    private JavaxServlet(RouteTable router) {
        this.router = router;
    }

    /** Returns an {@code Object}, so that the caller links on a broker without this API. */
    static Object of(RouteTable router) {
        return new JavaxServlet(router);
    }

    @Override
    protected void service(HttpServletRequest in, HttpServletResponse out) {
        Caller caller = Caller.of(in::getAttribute, in::getHeader, in.getRemoteAddr());
        Request request = Request.of(in.getMethod(), in.getRequestURI(), in.getQueryString(), in.isSecure(), caller);
        AsyncContext exchange = in.startAsync();
        exchange.setTimeout(0);
        WebServer.send(
                router.answer(request),
                exchange::start,
                reply -> {
                    out.setStatus(reply.status());
                    reply.headers().forEach(out::setHeader);
                    return out.getOutputStream();
                },
                exchange::complete);
    }
}
