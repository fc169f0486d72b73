/** What operators see: snapshots, lag and meters. Nothing here knows Pulsar, a thread or a clock. */
@NullMarked
package io.entrybuckets.broker.internal.status;

import org.jspecify.annotations.NullMarked;
