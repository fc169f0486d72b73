package io.entrybuckets.client.internal.processor;

import io.entrybuckets.client.Processor;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Finds what an application has said of a failure, also in the causes of what it has thrown. */
public final class Verdicts {
    private Verdicts() {}

    public static WorkQueue.Verdict of(@Nullable Throwable error) {
        for (Throwable cause : ExceptionUtils.getThrowableList(error)) {
            if (cause instanceof Processor.FinalException) {
                return WorkQueue.Verdict.FINAL;
            } else if (cause instanceof Processor.TransientException) {
                return WorkQueue.Verdict.TRANSIENT;
            }
        }
        return WorkQueue.Verdict.ORDINARY;
    }
}
