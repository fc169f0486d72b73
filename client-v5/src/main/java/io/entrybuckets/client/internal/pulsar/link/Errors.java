package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.client.ReadException;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.util.FutureUtil;

/** Turns failures into the exceptions of the v5 API. */
public final class Errors {
    /** What is said of a stock broker, after its name. */
    public static final String NO_PLUGIN = "does not answer as entry-buckets. Put the NAR in protocols/ on every"
            + " broker, set messagingProtocols=entry-buckets, and restart them";

    private Errors() {}

    public static PulsarClientException closed() {
        return new PulsarClientException.AlreadyClosedException("The consumer is closed");
    }

    public static <T> T await(CompletableFuture<T> future) throws PulsarClientException {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw toV5(e);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    public static PulsarClientException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new PulsarClientException("Interrupted", cause);
    }

    public static PulsarClientException of(Refusal refusal) {
        String message = "The broker refuses this consumer: " + refusal.reason();
        return switch (refusal.kind()) {
            case BUSY -> new PulsarClientException.ConsumerBusyException(message);
            case DELETED -> new PulsarClientException.NotFoundException(message);
            default -> new PulsarClientException.InvalidConfigurationException(message);
        };
    }

    private static PulsarClientException of(ReadRefusal refusal) {
        if (refusal.kind() == ReadRefusal.Kind.NO_TOPIC) {
            return new PulsarClientException.NotFoundException(refusal.reason());
        }
        return new ReadException(
                switch (refusal.kind()) {
                    case MOVED, UNAVAILABLE -> ReadException.Reason.UNAVAILABLE;
                    case BEHIND -> ReadException.Reason.BEHIND;
                    case SCAN_LIMIT -> ReadException.Reason.SCAN_LIMIT;
                    case ENCRYPTED -> ReadException.Reason.ENCRYPTED;
                    case MIRROR -> ReadException.Reason.MIRROR;
                    case FOREIGN_TOKEN -> ReadException.Reason.FOREIGN_TOKEN;
                    case NOT_ENABLED -> ReadException.Reason.NOT_ENABLED;
                    case DROPPED -> ReadException.Reason.DROPPED;
                    case AMBIGUOUS -> ReadException.Reason.AMBIGUOUS;
                    case NO_TOPIC, TOO_LARGE, FAILED -> ReadException.Reason.OTHER;
                },
                refusal.reason());
    }

    public static PulsarClientException toV5(Throwable failure) {
        Throwable cause = FutureUtil.unwrapCompletionException(failure);
        if (cause instanceof PulsarClientException v5) {
            return v5;
        }
        if (cause instanceof ReadRefusal refusal) {
            return of(refusal);
        }
        String message = String.valueOf(cause.getMessage());
        // The v4 and v5 exceptions that matter here have the same names, in different packages.
        PulsarClientException typed = switch (cause.getClass().getSimpleName()) {
            case "NotFoundException", "TopicDoesNotExistException", "SubscriptionNotFoundException" ->
                new PulsarClientException.NotFoundException(message);
            case "AuthenticationException" -> new PulsarClientException.AuthenticationException(message);
            case "AuthorizationException" -> new PulsarClientException.AuthorizationException(message);
            case "IncompatibleSchemaException" -> new PulsarClientException.IncompatibleSchemaException(message);
            case "ConsumerBusyException" -> new PulsarClientException.ConsumerBusyException(message);
            case "AlreadyClosedException" -> new PulsarClientException.AlreadyClosedException(message);
            case "TimeoutException" -> new PulsarClientException.TimeoutException(message);
            case "ConnectException" -> new PulsarClientException.ConnectException(message);
            default -> new PulsarClientException(message);
        };
        typed.initCause(cause);
        return typed;
    }

    /** Whether trying again cannot help, because a person must change a credential, a permission or a schema. */
    public static boolean isFinal(PulsarClientException error) {
        return error instanceof PulsarClientException.AuthenticationException
                || error instanceof PulsarClientException.AuthorizationException
                || error instanceof PulsarClientException.IncompatibleSchemaException;
    }
}
