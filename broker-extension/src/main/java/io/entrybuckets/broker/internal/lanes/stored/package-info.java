/** What a dispatcher keeps with the cursor, and its versioned encodings. */
@NullMarked
package io.entrybuckets.broker.internal.lanes.stored;

import org.jspecify.annotations.NullMarked;
