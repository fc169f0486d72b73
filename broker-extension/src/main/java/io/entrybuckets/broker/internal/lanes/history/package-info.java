/** What a dispatcher remembers of its handovers, for operators. */
@NullMarked
package io.entrybuckets.broker.internal.lanes.history;

import org.jspecify.annotations.NullMarked;
