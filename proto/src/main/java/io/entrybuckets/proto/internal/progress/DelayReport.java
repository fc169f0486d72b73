package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/**
 * What has become of the delayed entries that a member was sent when they fell due. Their lanes had passed them, so no
 * watermark speaks of them.
 *
 * @param incarnation that of the last notice. After a seek, which changes it, the rest is void
 * @param lastOutcome the number of the last outcome, counted from 1
 * @param outcomes those that no notice has confirmed, in order
 * @param held the entries that the application still has. Only until a session's first notice
 */
public record DelayReport(long incarnation, long lastOutcome, List<Outcome> outcomes, List<Offset> held) {
    public static final DelayReport NONE = new DelayReport(0, 0, List.of(), List.of());

    /** The run id of such entries. No run has it. */
    public static final long RUN = Long.MAX_VALUE;

    /** How many a member can have without an outcome. */
    public static final int MAX_HELD = 10_000;

    /** An entry should come again after so long, or is {@link #ACKNOWLEDGED}. */
    public record Outcome(Offset entry, long againInMillis) {
        public static final long ACKNOWLEDGED = -1;
    }

    /** Returns the outcomes that follow the one with this number. */
    public List<Outcome> after(long outcome) {
        return outcomes.subList(
                outcomes.size() - (int) Math.min(outcomes.size(), Math.max(0, lastOutcome - outcome)), outcomes.size());
    }
}
