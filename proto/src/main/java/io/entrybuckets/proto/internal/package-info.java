/** Values that the broker and the client both compute with. Not API. */
@NullMarked
package io.entrybuckets.proto.internal;

import org.jspecify.annotations.NullMarked;
