package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/**
 * Deliveries for one set of ranges, in rising position. The set may shrink, and never grows.
 *
 * @param start the first message that belongs to the run
 * @param watermark how far all of these ranges are acknowledged
 * @param position every entry of the run before this has been sent
 */
public record RunState(long id, Ranges ranges, Offset start, Offset watermark, Offset position) {}
