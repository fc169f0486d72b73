/** The adapters: everything in the NAR that touches a broker's internals. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar;

import org.jspecify.annotations.NullMarked;
