/** The control messages as values, and their encoding. Not API: the {@code .proto} file is the contract. */
@NullMarked
package io.entrybuckets.proto.internal.wire;

import org.jspecify.annotations.NullMarked;
