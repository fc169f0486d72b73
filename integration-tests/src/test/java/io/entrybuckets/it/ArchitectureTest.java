package io.entrybuckets.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The lines that keep the decisions testable without a broker, and a Pulsar upgrade to one folder per module. */
class ArchitectureTest {
    private static final String[] PURE = {
        "io.entrybuckets.controller..",
        "io.entrybuckets.broker.internal.lanes..",
        "io.entrybuckets.broker.internal.reads",
        "io.entrybuckets.client.internal.member..",
        "io.entrybuckets.quorum.internal.merge",
        "io.entrybuckets.quorum.internal.slots"
    };

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(
                    "io.entrybuckets.proto",
                    "io.entrybuckets.controller",
                    "io.entrybuckets.broker",
                    "io.entrybuckets.client",
                    "io.entrybuckets.quorum");

    @Test
    void stateMachinesKnowNoPulsarThreadOrLog() {
        classes()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(Stream.concat(
                                Stream.of(PURE),
                                Stream.of(
                                        "io.entrybuckets.proto..",
                                        "io.entrybuckets.quorum",
                                        "java.lang..",
                                        "java.nio",
                                        "java.util",
                                        "java.util.concurrent",
                                        "java.util.function",
                                        "java.util.stream",
                                        "org.jspecify..",
                                        ""))
                        .toArray(String[]::new))
                .check(PRODUCT);
    }

    @Test
    void stateMachinesReadNoClockAndRollNoDice() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Executor.class, Executors.class, Random.class, UUID.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(PRODUCT);
    }

    @Test
    void onlyAdaptersTouchPulsarsInternals() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.pulsar..", "..internal.rest..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.pulsar.broker..", "org.apache.pulsar.client.impl..", "org.apache.bookkeeper..")
                .check(PRODUCT);
    }

    @Test
    void clientNeedsNoBrokerClass() {
        noClasses()
                .that()
                .resideInAnyPackage("io.entrybuckets.client..", "io.entrybuckets.proto..", "io.entrybuckets.quorum..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.pulsar.broker..",
                        "org.apache.bookkeeper..",
                        "io.entrybuckets.broker..",
                        "io.entrybuckets.controller..")
                .check(PRODUCT);
    }

    @Test
    void generalMergeKnowsNoPulsar() {
        noClasses()
                .that()
                .resideInAnyPackage("io.entrybuckets.quorum.internal.flow", "io.entrybuckets.quorum.internal.merge")
                .or()
                .haveNameMatching("io[.]entrybuckets[.]quorum[.](OrderedBucketMerge.*|MergeEvent.*|Quorum)")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..pulsar..", "io.entrybuckets.quorum.internal.slots")
                .check(PRODUCT);
    }

    @Test
    void publicSurfaceIsWhatTheDocsName() {
        assertThat(PRODUCT.stream()
                        .filter(type -> !type.getPackageName().contains(".internal")
                                && type.isTopLevelClass()
                                && !type.getSimpleName().equals("package-info"))
                        .map(type -> type.getSimpleName()))
                .containsExactlyInAnyOrder(
                        "EntryBuckets",
                        "BucketBatcher",
                        "KeyedConsumer",
                        "TopicReader",
                        "Consistency",
                        "ReadToken",
                        "ReadException",
                        "Processor",
                        "HashRange",
                        "EntryBucketSplits",
                        "KeyHash",
                        "Quorum",
                        "OrderedBucketMerge",
                        "MergeEvent",
                        "ClusterTopic",
                        "QuorumProducer",
                        "QuorumReader",
                        "QuorumEvent",
                        "QuorumMessage",
                        "QuorumCheckpoint",
                        "WriterSlot");
    }
}
