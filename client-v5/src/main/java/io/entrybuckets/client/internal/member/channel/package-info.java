/** A member's links to one peer, how much it lets a dispatcher send over them, and what it must omit of that. */
@NullMarked
package io.entrybuckets.client.internal.member.channel;

import org.jspecify.annotations.NullMarked;
