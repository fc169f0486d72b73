package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Offset;
import java.util.BitSet;

/**
 * The messages of an entry that stock consumers have acknowledged, and that the member must not hand over. It comes before
 * that entry, each time that the entry is sent.
 */
public record Omission(Offset entry, BitSet indexes) implements Notice {}
