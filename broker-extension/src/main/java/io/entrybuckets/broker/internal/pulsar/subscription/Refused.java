package io.entrybuckets.broker.internal.pulsar.subscription;

/** An operator's action does not apply. The message is one sentence: the cause, then the fix. */
public final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Refused(String reason) {
        super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }

    public static Refused stockConsumersHave(String subscription) {
        return new Refused("Stock consumers have subscription '" + subscription + "': use Pulsar's own commands.");
    }
}
