package io.entrybuckets.proto.internal.wire;

/** A control message from a broker to a member. It travels in order with the entries. */
public sealed interface Notice permits SegmentNotice, Omission, Assignment, Refusal {}
