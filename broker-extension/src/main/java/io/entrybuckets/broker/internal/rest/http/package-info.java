/** What every route needs: requests and replies, who may call, the audit log, and a sentence for every failure. */
@NullMarked
package io.entrybuckets.broker.internal.rest.http;

import org.jspecify.annotations.NullMarked;
