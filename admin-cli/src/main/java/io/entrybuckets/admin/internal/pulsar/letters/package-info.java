/** Reads dead letters and publishes them again, as stored entries, through Pulsar's own client. */
@NullMarked
package io.entrybuckets.admin.internal.pulsar.letters;

import org.jspecify.annotations.NullMarked;
