/** What the NAR costs a topic that is not enabled. */
@NullMarked
package io.entrybuckets.benchmarks.bystander;

import org.jspecify.annotations.NullMarked;
