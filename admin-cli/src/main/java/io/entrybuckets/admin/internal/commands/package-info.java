/** The commands that ask a broker. Each is declared once, in Pulsar's extension API, and listed in {@code Commands}. */
@NullMarked
package io.entrybuckets.admin.internal.commands;

import org.jspecify.annotations.NullMarked;
