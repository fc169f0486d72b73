/** Small applications that use only the public API. */
@NullMarked
package io.entrybuckets.examples;

import org.jspecify.annotations.NullMarked;
