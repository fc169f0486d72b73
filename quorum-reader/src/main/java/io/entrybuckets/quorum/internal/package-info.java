/** Not API: anything in and under this package may change in any release. */
@NullMarked
package io.entrybuckets.quorum.internal;

import org.jspecify.annotations.NullMarked;
