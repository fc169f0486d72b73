package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.progress.TransactionId;

/** One of the application's transactions, as far as acknowledging in it is concerned. */
public interface Transaction {
    /** What this process knows of it. One that is being committed is still open. */
    enum State {
        OPEN,
        COMMITTED,
        FAILED
    }

    TransactionId id();

    State state();

    /** Makes a commit wait, until one of the next two is called. */
    void hold();

    void release();

    /** Makes a commit fail, and abort. */
    void fail(String why);
}
