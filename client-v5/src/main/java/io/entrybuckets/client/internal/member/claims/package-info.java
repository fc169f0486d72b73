/** What a member may claim, what it holds and for how long, and which keys its application is told are its own. */
@NullMarked
package io.entrybuckets.client.internal.member.claims;

import org.jspecify.annotations.NullMarked;
