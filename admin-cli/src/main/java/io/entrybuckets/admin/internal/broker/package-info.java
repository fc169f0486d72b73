/** Reaches a broker's REST routes, and says why that has failed. */
@NullMarked
package io.entrybuckets.admin.internal.broker;

import org.jspecify.annotations.NullMarked;
