/** What the client and the broker share of consistent reads: tokens, messages, and the walk over a topic's logs. */
@NullMarked
package io.entrybuckets.proto.internal.reads;

import org.jspecify.annotations.NullMarked;
