package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.util.FutureUtil;

/** Turns failures into the exceptions of the v5 API. */
final class Errors {
    private Errors() {}

    static PulsarClientException closed() {
        return new PulsarClientException.AlreadyClosedException("The consumer is closed");
    }

    static <T> T await(CompletableFuture<T> future) throws PulsarClientException {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw toV5(e);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    static PulsarClientException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new PulsarClientException("Interrupted", cause);
    }

    static PulsarClientException of(Refusal refusal) {
        String message = "The broker refuses this consumer: " + refusal.reason();
        return switch (refusal.kind()) {
            case BUSY -> new PulsarClientException.ConsumerBusyException(message);
            case DELETED -> new PulsarClientException.NotFoundException(message);
            default -> new PulsarClientException.InvalidConfigurationException(message);
        };
    }

    static PulsarClientException toV5(Throwable failure) {
        Throwable cause = FutureUtil.unwrapCompletionException(failure);
        if (cause instanceof PulsarClientException v5) {
            return v5;
        }
        if (cause instanceof ReadRefusal refusal) {
            return ReadErrors.of(refusal);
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

    /** Whether a broker says that a log does not exist. Pulsar has other words for it where a name is a partition's. */
    static boolean isLogMissing(PulsarClientException error) {
        String message = String.valueOf(error.getMessage());
        return error instanceof PulsarClientException.NotFoundException
                || message.contains("Partition metadata not found")
                || message.contains("Illegal topic partition name")
                || message.contains("Found partitioned metadata for non-partitioned topic");
    }

    /** Whether trying again cannot help, because a person must change a credential, a permission or a schema. */
    static boolean isFinal(PulsarClientException error) {
        return error instanceof PulsarClientException.AuthenticationException
                || error instanceof PulsarClientException.AuthorizationException
                || error instanceof PulsarClientException.IncompatibleSchemaException;
    }
}
