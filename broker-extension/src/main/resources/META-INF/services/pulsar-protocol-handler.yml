name: entry-buckets
description: Batched, key-ordered consumption
handlerClass: io.entrybuckets.broker.internal.pulsar.boot.EntryBucketsHandler
