package io.entrybuckets.sim;

/** A consumer as its broker sees it. */
interface Attached {
    void closeFromBroker();

    /** Tells what served it that it has gone. */
    void leave(Activation activation);
}
