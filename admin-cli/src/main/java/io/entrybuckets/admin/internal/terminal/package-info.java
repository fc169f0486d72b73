/** What a person sees and gives: text that is safe to print, tables, failures with their exit codes, and settings files. */
@NullMarked
package io.entrybuckets.admin.internal.terminal;

import org.jspecify.annotations.NullMarked;
