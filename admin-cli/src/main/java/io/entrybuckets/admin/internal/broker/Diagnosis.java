package io.entrybuckets.admin.internal.broker;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import java.net.HttpURLConnection;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Turns a request that went wrong into its cause and its fix. */
final class Diagnosis {
    private static final String CHECK_URL = "check --admin-url, or webServiceUrl in client.conf";

    private Diagnosis() {}

    /** Our routes always give a reason, so an answer without one comes from Pulsar itself or from another server. */
    static Failure ofAnswer(String url, int status, @Nullable String reason) {
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            return new Failure(
                    Kind.DENIED,
                    "The broker at " + url + " got no credentials that it accepts: give valid ones with"
                            + " --auth-plugin and --auth-params, or authPlugin and authParams in client.conf.");
        }
        if (reason != null) {
            return new Failure(kindOf(status), reason);
        }
        if (status == HttpURLConnection.HTTP_NOT_FOUND) {
            return new Failure(
                    Kind.NOT_INSTALLED,
                    "The broker at " + url + " does not run entry-buckets: put the NAR in its protocols/ directory,"
                            + " set messagingProtocols=entry-buckets and restart it.");
        }
        return new Failure(
                Kind.FAILED,
                "The server at " + url + " answered with an unexpected HTTP " + status + ": " + CHECK_URL
                        + ", and that server's log.");
    }

    static Failure ofSilence(String url, Throwable failure, long timeoutMillis) {
        if (ExceptionUtils.indexOfType(failure, SSLException.class) >= 0) {
            return new Failure(
                    Kind.UNREACHABLE,
                    "TLS with " + url + " failed (" + Failure.detail(failure) + "): check that the port speaks TLS,"
                            + " and --tls-trust-cert-path, or tlsTrustCertsFilePath in client.conf.");
        }
        String why = ExceptionUtils.indexOfType(failure, TimeoutException.class) >= 0
                ? "no answer in " + TimeUnit.MILLISECONDS.toSeconds(timeoutMillis) + " s"
                : Failure.detail(failure);
        return new Failure(
                Kind.UNREACHABLE,
                "Cannot reach a broker at " + url + " (" + why + "): start it, or " + CHECK_URL + ".");
    }

    static Failure ofBadUrl(String url) {
        return Failure.usage(
                "'" + url + "' is not a broker's web address, such as http://broker:8080: " + CHECK_URL + ".");
    }

    private static Kind kindOf(int status) {
        return switch (status) {
            case HttpURLConnection.HTTP_BAD_REQUEST -> Kind.USAGE;
            case HttpURLConnection.HTTP_FORBIDDEN -> Kind.DENIED;
            case HttpURLConnection.HTTP_NOT_FOUND -> Kind.NOT_FOUND;
            case HttpURLConnection.HTTP_UNAVAILABLE -> Kind.TRY_AGAIN;
            default -> Kind.FAILED;
        };
    }
}
