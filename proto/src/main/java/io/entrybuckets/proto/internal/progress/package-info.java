/** What a dispatcher and a consumer say of lanes, whichever protocol carries it. Not API. */
@NullMarked
package io.entrybuckets.proto.internal.progress;

import org.jspecify.annotations.NullMarked;
