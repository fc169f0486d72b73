/**
 * What a read by key costs at each level. The topic has a key index, and 100,000 keys with 100 B each.
 *
 * <p>Four calls take turns in random order: an eventual get, the admin client's {@code getMessagesById}, a publish and a linearizable get. Figures are medians.
 */
@NullMarked
package io.entrybuckets.benchmarks.get;

import org.jspecify.annotations.NullMarked;
