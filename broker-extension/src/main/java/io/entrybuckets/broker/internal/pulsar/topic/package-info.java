/** Our subclass of Pulsar's topic, which joins a log to its subscriptions and its reads. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.topic;

import org.jspecify.annotations.NullMarked;
