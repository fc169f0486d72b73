/** The adapters: Pulsar's v5 API on one side, the internals of its client on the other. */
@NullMarked
package io.entrybuckets.client.internal.pulsar;

import org.jspecify.annotations.NullMarked;
