/**
 * The reader's decisions: one vote per writer and slot, over clusters that each interleave the slots in their own way.
 * Pure: no Pulsar, thread or clock. Start at {@link io.entrybuckets.quorum.internal.slots.SlotMerge}.
 */
@NullMarked
package io.entrybuckets.quorum.internal.slots;

import org.jspecify.annotations.NullMarked;
