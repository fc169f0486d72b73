/** Carries the merge out over {@link java.util.concurrent.Flow}. */
@NullMarked
package io.entrybuckets.quorum.internal.flow;

import org.jspecify.annotations.NullMarked;
