/** What Pulsar itself stores and names: entries, their metadata, and topics. No other package here knows Pulsar. */
@NullMarked
package io.entrybuckets.proto.internal.entry;

import org.jspecify.annotations.NullMarked;
