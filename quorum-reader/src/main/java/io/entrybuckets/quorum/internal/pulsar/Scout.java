package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.internal.slots.Copy;
import io.entrybuckets.quorum.internal.slots.Origin;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.Reader;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ReaderConfigurationData;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out one look: it reads each segment of a cluster to its present end, parents first, and acknowledges nothing.
 *
 * @param counted the last message of each segment that the reader has counted. Other segments are read from their start.
 */
record Scout(
        PulsarReader<?> owner, Origin origin, ClusterTopic cluster, BatchBuilder batches, Map<Long, MessageId> counted)
        implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Scout.class);

    /** For each answer of the cluster. */
    private static final long WAIT_SECONDS = 30;

    private static final int PREFETCHED_MESSAGES = 100;

    @Override
    public void run() {
        try {
            TopicLookup.Layout layout = await(TopicLookup.layout(cluster));
            for (Map.Entry<Long, String> segment : layout.logs().entrySet()) {
                read(layout.client(), segment.getKey(), segment.getValue());
            }
            owner.change(merge -> merge.looked(origin, true));
        } catch (InterruptedException ended) {
            LOG.debug("Stopped looking through cluster {}", origin.name(), ended);
        } catch (ExecutionException | TimeoutException | RuntimeException failure) {
            LOG.warn("Cannot read cluster {} to its end, and will try again: {}", origin.name(), failure.toString());
            owner.change(merge -> merge.looked(origin, false));
        } catch (Error failure) {
            owner.breakDown(failure);
        }
    }

    private void read(PulsarClientImpl client, long segment, String log)
            throws InterruptedException, ExecutionException, TimeoutException {
        ReaderConfigurationData<byte[]> settings = new ReaderConfigurationData<>();
        settings.getTopicNames().add(log);
        settings.setStartMessageId(counted.getOrDefault(segment, MessageId.earliest));
        settings.setReceiverQueueSize(PREFETCHED_MESSAGES);
        CompletableFuture<Reader<byte[]>> opening = client.createSegmentReaderAsync(settings, Schema.BYTES);
        try {
            readToEnd(await(opening), segment);
        } catch (ExecutionException failure) {
            // Pulsar deletes a segment that every subscription is done with, and its own consumers pass over one.
            if (!(failure.getCause() instanceof PulsarClientException.TopicDoesNotExistException)) {
                throw failure;
            }
        } finally {
            opening.thenCompose(Reader::closeAsync).whenComplete((any, failure) -> LOG.debug("Left {}", log, failure));
        }
    }

    private void readToEnd(Reader<byte[]> reader, long segment)
            throws InterruptedException, ExecutionException, TimeoutException {
        MessageIdAdv end = (MessageIdAdv) await(reader.getLastMessageIdsAsync()).get(0);
        boolean isPastEnd = false;
        while (!isPastEnd && await(reader.hasMessageAvailableAsync())) {
            Message<byte[]> message = await(reader.readNextAsync());
            MessageIdAdv id = (MessageIdAdv) message.getMessageId();
            isPastEnd = id.getLedgerId() == end.getLedgerId()
                    ? id.getEntryId() > end.getEntryId()
                    : id.getLedgerId() > end.getLedgerId();
            batches.add(segment, TopicLookup.asV5(message, segment), System.currentTimeMillis());
            if (batches.isFull()) {
                handOver();
            }
        }
        handOver();
    }

    private void handOver() throws InterruptedException {
        owner.awaitRoom(origin);
        List<Copy> copies = batches.finish(Segments.APART).stream()
                .flatMap(batch -> batch.copies().stream())
                .toList();
        owner.change(merge -> merge.found(origin, copies));
    }

    private static <T> T await(CompletableFuture<T> answer)
            throws InterruptedException, ExecutionException, TimeoutException {
        return answer.get(WAIT_SECONDS, TimeUnit.SECONDS);
    }
}
