package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/**
 * Deliveries for one set of ranges, in rising position. The set may shrink, and never grows.
 *
 * @param start where the run begins
 * @param watermark how far all of these ranges are acknowledged
 * @param position every entry of the run before this has been sent
 */
public record RunState(long id, Ranges ranges, Mark start, Mark watermark, Offset position) {}
