/**
 * The engine's account of what is acknowledged one by one, and not in a row: the parts that stock consumers are sent, and
 * delayed entries. It names no lane and no protocol.
 *
 * <p>A lane passes a <b>delayed</b> entry, which goes into a timetable in memory and holds back only the mark-delete
 * position. All that is stored is where the first and the last of them are. The next dispatcher searches that span,
 * and also the stretch that members say they passed after the last write.
 *
 * <p>When slices go to members, their parts are dropped, and what was acknowledged between those becomes a
 * <b>bequest</b>. It is stored with the watermarks until they have passed it. An entry that a bequest covers is not
 * sent to a member, or is sent with an <b>omission</b>, which names the messages that the client must leave out.
 */
@NullMarked
package io.entrybuckets.broker.internal.lanes.singly;

import org.jspecify.annotations.NullMarked;
