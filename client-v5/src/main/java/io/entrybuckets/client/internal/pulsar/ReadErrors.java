package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.ReadException;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import org.apache.pulsar.client.api.v5.PulsarClientException;

/** A read's refusal, as the application gets it. */
final class ReadErrors {
    private ReadErrors() {}

    static PulsarClientException of(ReadRefusal refusal) {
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
}
