/** The vocabulary that producers, brokers and consumers share: the bucket ring and where a key falls on it. */
@NullMarked
package io.entrybuckets.proto;

import org.jspecify.annotations.NullMarked;
