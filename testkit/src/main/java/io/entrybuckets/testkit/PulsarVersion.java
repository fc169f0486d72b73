package io.entrybuckets.testkit;

import java.io.IOException;

/** The stock brokers that the NAR runs on. */
public enum PulsarVersion {
    /** 4.2.4. */
    V4,
    /** 5.0.1. */
    V5;

    /** What a deployment runs unless it is told otherwise: 5, or 4 with {@code -Dtestkit.pulsar=4}. */
    public static final PulsarVersion UNDER_TEST = valueOf("V" + System.getProperty("testkit.pulsar", "5"));

    /** The jars of its broker, which hold its client too. */
    public String classPath() throws IOException {
        return this == V4 ? Built.resource("broker-4-class-path.txt").strip() : Built.brokerClassPath();
    }

    Jdk jdk() {
        return this == V4 ? Jdk.oldestSupported() : Jdk.CURRENT;
    }
}
