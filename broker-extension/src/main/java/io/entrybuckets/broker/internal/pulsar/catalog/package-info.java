/** What the metadata store says of topics and subscriptions, and who may attach to them. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.catalog;

import org.jspecify.annotations.NullMarked;
