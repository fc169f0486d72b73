/**
 * The commands. Each is declared once, in Pulsar's extension API: pulsar-admin loads {@link
 * io.entrybuckets.admin.internal.Commands} from the NAR, and {@link io.entrybuckets.admin.internal.Main} runs the same
 * list alone.
 */
@NullMarked
package io.entrybuckets.admin.internal;

import org.jspecify.annotations.NullMarked;
