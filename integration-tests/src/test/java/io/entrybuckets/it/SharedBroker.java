package io.entrybuckets.it;

import io.entrybuckets.testkit.Standalone;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives a {@link Standalone} parameter the one broker that this JVM's test classes share: with the NAR, with
 * transactions, and with every Netty buffer tracked. A leak in the broker or in this JVM fails the class that ends next.
 *
 * <p>Tests take topics of their own. One that restarts the broker leaves it running, with the settings it had.
 */
public final class SharedBroker implements ParameterResolver, AfterAllCallback {
    public static final int READ_SCAN_ENTRIES = 1_000;

    /** Ends with the JVM. JUnit's root store would end it with each class, since Failsafe hands them out one by one. */
    private static Standalone shared;

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Standalone.class;
    }

    @Override
    public Standalone resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        if (shared != null) {
            Leaks.assertNone(shared);
        }
    }

    private static Standalone start() {
        try {
            return Standalone.builder()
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
                    .start();
        } catch (Exception failure) {
            throw new ParameterResolutionException("The shared broker did not start", failure);
        }
    }
}
