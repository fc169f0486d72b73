package io.entrybuckets.it.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.testkit.Standalone;
import java.nio.file.Path;
import java.util.List;
import org.apache.pulsar.client.admin.LongRunningProcessStatus;
import org.apache.pulsar.client.api.MessageId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker of its own, with tiered storage that takes the bookie's place at once. */
@Tag("slow")
class OffloadedReadsIT {
    @Test
    void scanAndIndexFindWhatOnlyTieredStorageHas(@TempDir Path offloaders) throws Exception {
        MemoryOffloader.install(offloaders);
        try (Standalone pulsar = Standalone.builder()
                        .setting("offloadersDirectory", offloaders)
                        .setting("managedLedgerOffloadDriver", MemoryOffloader.DRIVER)
                        .setting("managedLedgerOffloadDeletionLagMs", 0)
                        .setting("entryBucketsReadScanEntries", 100)
                        .start();
                Store store = Store.classic(pulsar, 0, false)) {
            var topics = pulsar.admin().topics();
            var producer = store.classicProducer().enableBatching(false).create();
            MessageId first = producer.newMessage().key("k0").value("v0").send();
            for (int i = 1; i < 200; i++) {
                producer.newMessage().key("k" + i).value("v" + i).send();
            }
            topics.unload(store.topic);
            topics.triggerOffload(
                    store.topic, producer.newMessage().key("later").value("x").send());
            await().atMost(Store.PATIENCE)
                    .until(() ->
                            topics.offloadStatus(store.topic).getStatus() == LongRunningProcessStatus.Status.SUCCESS);
            await().atMost(Store.PATIENCE).until(() -> {
                topics.trimTopic(store.topic);
                return pulsar.broker().log().contains("Deleted and invalidated offloaded ledger from bookkeeper");
            });
            topics.unload(store.topic);

            assertThat(store.get("k150")).isEqualTo("v150");
            assertThat(Store.textOf(store.reader.getById(first, Consistency.eventual())))
                    .isEqualTo("v0");
            pulsar.enableWithKeyIndex(store.topic);
            assertThat(List.of(store.get("k0"), store.get("absent"))).containsExactly("v0", Register.NOTHING);
        }
    }
}
