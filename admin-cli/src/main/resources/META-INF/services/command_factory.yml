name: entry-buckets
description: Enables, describes and disables entry-bucket dispatch on a topic.
factoryClass: io.entrybuckets.admin.internal.commands.Commands
