/**
 * How long keys wait when their owner changes.
 *
 * <p>The producer sends 2,000 messages a second, to 1,000 keys in turn. Each part gives each side a new topic of one segment and four buckets, and members acknowledge every message. Only {@code join} leaves auto-scale on, so that a fifth member gets work by the side's own means.
 *
 * <p>A pause is the longest time from send to handler among some keys, from an event until the group has settled. It has settled when it has caught up, every member has keys, and no key has changed hands since its previous message. Quiet is the same figure while nothing happens. Idle is the longest time in which no member gets a new message.
 *
 * <p>The broker does not deduplicate, so the repeats after an unload include what the producer sends again.
 */
@NullMarked
package io.entrybuckets.benchmarks.handover;

import org.jspecify.annotations.NullMarked;
