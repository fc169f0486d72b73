/** A member's links to one peer, and how much it lets a dispatcher send over them. */
@NullMarked
package io.entrybuckets.client.internal.member.channel;

import org.jspecify.annotations.NullMarked;
