/** What the parts of the NAR share. Not API. */
@NullMarked
package io.entrybuckets.broker.internal;

import org.jspecify.annotations.NullMarked;
