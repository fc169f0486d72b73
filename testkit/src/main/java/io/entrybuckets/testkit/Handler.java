package io.entrybuckets.testkit;

/** The application behind a consumer. A message is acknowledged only after its handler has returned. */
@FunctionalInterface
public interface Handler {
    void handle(Payload message) throws Exception;

    default Handler andThen(Handler next) {
        return message -> {
            handle(message);
            next.handle(message);
        };
    }
}
