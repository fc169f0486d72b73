/** The vote, and the merge of ordered streams by it. Pure: no thread, clock or stream library. */
@NullMarked
package io.entrybuckets.quorum.internal.merge;

import org.jspecify.annotations.NullMarked;
