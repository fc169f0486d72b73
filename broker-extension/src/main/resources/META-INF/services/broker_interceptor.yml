name: entry-buckets
description: Installs entry-buckets before the broker opens its ports
interceptorClass: io.entrybuckets.broker.internal.pulsar.boot.EarlyInstaller
