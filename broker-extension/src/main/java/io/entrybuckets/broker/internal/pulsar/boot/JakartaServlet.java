package io.entrybuckets.broker.internal.pulsar.boot;

import io.entrybuckets.broker.internal.rest.http.Caller;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteTable;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** Our routes in Pulsar 5's servlet API. */
@SuppressWarnings("serial") // It never leaves the broker.
final class JakartaServlet extends HttpServlet {
    private final RouteTable router;

    private JakartaServlet(RouteTable router) {
        this.router = router;
    }

    /** Returns an {@code Object}, so that the caller links on a broker without this API. */
    static Object of(RouteTable router) {
        return new JakartaServlet(router);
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
