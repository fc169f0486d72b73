/** Runs the commands without pulsar-admin, which loads the same ones from the NAR. */
@NullMarked
package io.entrybuckets.admin.internal;

import org.jspecify.annotations.NullMarked;
