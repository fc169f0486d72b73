package io.entrybuckets.proto.internal.walk;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import java.util.concurrent.CompletableFuture;

/** How a {@link TopicRead} reaches a topic: from a client over its links, or from a broker over HTTP. */
public interface TopicLogs {
    /** With {@code refresh}, the last one was out of date, or may have been. */
    CompletableFuture<Layout> layout(boolean refresh);

    /** Ends soon after the request's wait. A failure other than a {@link ReadRefusal} is final. */
    CompletableFuture<LogAnswer> ask(long segment, LogRequest request);

    /** The read has let go of every answer so far, and will start over. */
    default void onAnswersDropped() {}
}
