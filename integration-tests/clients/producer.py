"""Sends laps of one message to each key, in LZ4 batches of mixed keys. Each line of input is a number of laps."""

import logging
import struct
import sys
import time

import pulsar

url, topic, keys = sys.argv[1], sys.argv[2], int(sys.argv[3])
# The client's own logger would write to standard output.
client = pulsar.Client(url, logger=logging.getLogger("pulsar"))
producer = client.create_producer(
    topic,
    batching_enabled=True,
    batching_type=pulsar.BatchingType.Default,
    compression_type=pulsar.CompressionType.LZ4,
    block_if_queue_full=True,
    send_timeout_millis=0,
)
results = set()
sequence = 0
for line in sys.stdin:
    for _ in range(int(line)):
        for key in range(keys):
            # The layout of the tests' Payload.
            value = struct.pack(">iiq84x", key, sequence, time.time_ns() // 1000)
            producer.send_async(value, lambda result, _id: results.add(result), partition_key=f"key-{key}")
        sequence += 1
        # Paced, so that the group changes while messages flow.
        time.sleep(0.1)
    producer.flush()
    print("stored" if results == {pulsar.Result.Ok} else results, flush=True)
