package io.entrybuckets.quorum;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A message on which enough clusters agree. It has nothing that only one cluster vouches for, such as an id. */
public non-sealed interface QuorumMessage<T> extends QuorumEvent<T> {

    /** Decodes the value with the reader's schema, on each call. No cluster's schema registry is asked. */
    T value();

    /** The encoded value. It is not a copy. */
    byte[] data();

    Optional<String> key();

    Map<String, String> properties();

    Optional<Instant> eventTime();

    /** With {@link #offset}, this names the message for ever. */
    WriterSlot slot();

    long offset();
}
