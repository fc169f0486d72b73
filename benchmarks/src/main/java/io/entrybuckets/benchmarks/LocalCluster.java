package io.entrybuckets.benchmarks;

import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Cluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Holds the cluster of {@code bin/cluster} until it is told to end. The file {@code ready} says how to reach it. */
public final class LocalCluster {
    private LocalCluster() {}

    public static void main(String[] args) throws Exception {
        Path directory = RunDirectory.path();
        try (Cluster cluster = Cluster.builder().under(directory).start()) {
            Path draft = Files.writeString(directory.resolve("ready.tmp"), describe(cluster));
            Files.move(draft, directory.resolve("ready"), StandardCopyOption.ATOMIC_MOVE);
            Thread.currentThread().join();
        }
    }

    private static String describe(Cluster cluster) {
        StringBuilder text = new StringBuilder("service URL  %s%n".formatted(cluster.serviceUrl()));
        for (Broker broker : cluster.brokers()) {
            text.append("%-12s %s (pid %d)%n".formatted(broker.name(), broker.webUrl(), broker.pid()));
        }
        return text.append("logs         %s%n".formatted(cluster.directory())).toString();
    }
}
