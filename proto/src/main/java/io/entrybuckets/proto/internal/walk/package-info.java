/** One read of a whole topic, for the client and the REST routes alike: the walk over its logs, and their answers. */
@NullMarked
package io.entrybuckets.proto.internal.walk;

import org.jspecify.annotations.NullMarked;
