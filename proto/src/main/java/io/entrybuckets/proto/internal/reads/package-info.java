/** The values of consistent reads: levels, queries, tokens and refusals. Nothing here knows Pulsar or a clock. */
@NullMarked
package io.entrybuckets.proto.internal.reads;

import org.jspecify.annotations.NullMarked;
