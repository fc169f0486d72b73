/** The front end for our own client: it turns reports into calls on the dispatcher, and what the dispatcher holds into
 * notices. Sessions, leases and byte credit live here. Nothing here knows Pulsar, a thread or a clock. */
@NullMarked
package io.entrybuckets.broker.internal.members;

import org.jspecify.annotations.NullMarked;
