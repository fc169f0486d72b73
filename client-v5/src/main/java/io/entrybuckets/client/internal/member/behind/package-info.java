/**
 * The keys that are behind their lanes. A lane's acknowledgements pass such a key's messages, so they wait here, or are
 * read again by a sweep, until it is the key's turn. {@code T} is a message that has not been handed over.
 */
@NullMarked
package io.entrybuckets.client.internal.member.behind;

import org.jspecify.annotations.NullMarked;
