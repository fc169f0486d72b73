package io.entrybuckets.broker.internal.rest;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import java.net.URI;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.broker.web.RestException;
import org.apache.pulsar.common.policies.data.ErrorData;
import org.junit.jupiter.api.Test;

/** The failures that a healthy broker cannot be made to have. */
class ErrorMapperTest {
    private final ErrorMapper mapper = new ErrorMapper();

    @Test
    void theStackTraceThatPulsarPutsInAnErrorStaysInTheLog() {
        Response response = mapper.toResponse(new RestException(new IllegalStateException("private detail")));

        assertThat(response.getStatus()).isEqualTo(500);
        assertThat(reason(response)).hasLineCount(1).contains("log").doesNotContain("private detail");
    }

    @Test
    void aWaitThatRanOutSaysThatRepeatingIsSafe() {
        Response response = mapper.toResponse(new TimeoutException());

        assertThat(response.getStatus()).isEqualTo(504);
        assertThat(reason(response)).contains("20 s", "repeat");
    }

    @Test
    void aRedirectToTheOwnerIsNoError() {
        URI owner = URI.create("http://owner/segments/0");

        Response response = mapper.toResponse(
                new WebApplicationException(Response.temporaryRedirect(owner).build()));

        assertThat(response.getStatus()).isEqualTo(307);
        assertThat(response.getLocation()).isEqualTo(owner);
    }

    private static String reason(Response response) {
        return ((ErrorData) response.getEntity()).reason;
    }
}
