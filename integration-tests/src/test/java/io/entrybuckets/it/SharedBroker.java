package io.entrybuckets.it;

import io.entrybuckets.testkit.Standalone;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives a {@link Standalone} parameter the one broker that all test classes share: with the NAR, with transactions,
 * and with every Netty buffer tracked. A leak in the broker or in this JVM fails the run when it ends.
 *
 * <p>Tests take topics of their own. One that restarts the broker leaves it running, with the settings it had.
 */
public final class SharedBroker implements ParameterResolver {
    public static final int READ_SCAN_ENTRIES = 1_000;

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Standalone.class;
    }

    @Override
    public Standalone resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return context.getRoot()
                .getStore(ExtensionContext.Namespace.create(SharedBroker.class))
                .computeIfAbsent(Running.class, key -> start(), Running.class)
                .pulsar();
    }

    private static Running start() {
        try {
            return new Running(Standalone.builder()
                    .setting("transactionCoordinatorEnabled", true)
                    .setting("transactionCoordinatorScalableTopicsTimeoutSweepIntervalSeconds", 2)
                    // So that a send retried across a restart is not mistaken for a redelivery.
                    .setting("brokerDeduplicationEnabled", true)
                    .setting("entryBucketsStuckMemberMillis", 20_000)
                    .setting("entryBucketsReadScanEntries", READ_SCAN_ENTRIES)
                    .setting("enableShadowTopics", true)
                    .setting("entryBucketsSubscriptionWindowMegabytes", 2)
                    .setting("backlogQuotaCheckIntervalInSeconds", 1)
                    .detectLeaks()
                    .start());
        } catch (Exception failure) {
            throw new ParameterResolutionException("The shared broker did not start", failure);
        }
    }

    private record Running(Standalone pulsar) implements AutoCloseable {
        @Override
        public void close() throws Exception {
            try (pulsar) {
                Leaks.assertNone(pulsar);
            }
        }
    }
}
