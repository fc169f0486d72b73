/** The entries of a log as the engine sees them, and the reading of single ones. */
@NullMarked
package io.entrybuckets.broker.internal.lanes.log;

import org.jspecify.annotations.NullMarked;
