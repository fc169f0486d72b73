package io.entrybuckets.client;

import static java.util.Objects.requireNonNull;

/** How fresh a read's answer must be. */
public sealed interface Consistency {
    /** Whatever the serving copy has. */
    static Consistency eventual() {
        return new Eventual();
    }

    /** Every write up to a token. The serving copy waits for those, and never answers without them. */
    static Consistency atLeast(ReadToken token) {
        return new AtLeast(token);
    }

    /** Every write that was acknowledged before the read began. It costs a proof of ownership, which reads share. */
    static Consistency linearizable() {
        return new Linearizable();
    }

    record Eventual() implements Consistency {}

    record AtLeast(ReadToken token) implements Consistency {
        public AtLeast {
            requireNonNull(token, "token");
        }
    }

    record Linearizable() implements Consistency {}
}
