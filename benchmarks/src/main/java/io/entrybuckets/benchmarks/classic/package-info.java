/** Classic topics on Pulsar 4.2: ours beside Key_Shared. */
@NullMarked
package io.entrybuckets.benchmarks.classic;

import org.jspecify.annotations.NullMarked;
