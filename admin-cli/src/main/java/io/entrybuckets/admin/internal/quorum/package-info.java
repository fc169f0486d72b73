/** The command {@code quorum-read}, and its files. */
@NullMarked
package io.entrybuckets.admin.internal.quorum;

import org.jspecify.annotations.NullMarked;
