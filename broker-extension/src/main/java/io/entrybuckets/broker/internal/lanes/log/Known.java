package io.entrybuckets.broker.internal.lanes.log;

import java.util.BitSet;

/** The messages of an entry that the cursor has deleted, and those that an open transaction has acknowledged. */
public record Known(BitSet deleted, BitSet pending) {}
