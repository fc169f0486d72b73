package io.entrybuckets.proto.internal.wire;

/** A control message from a member to a broker. It carries whole state, so sending it twice is harmless. */
public sealed interface Report permits SegmentReport, GroupReport {}
