/** What an operator can ask of a loaded segment: snapshots, metrics, peek, skip, seek and evict. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.ops;

import org.jspecify.annotations.NullMarked;
