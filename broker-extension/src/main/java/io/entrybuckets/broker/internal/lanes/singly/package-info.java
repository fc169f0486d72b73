/**
 * The engine's account of what is acknowledged one by one, and not in a row: the parts that stock consumers are sent, and
 * delayed entries. It names no lane and no protocol.
 */
@NullMarked
package io.entrybuckets.broker.internal.lanes.singly;

import org.jspecify.annotations.NullMarked;
