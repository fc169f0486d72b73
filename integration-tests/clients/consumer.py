"""A Key_Shared consumer on default settings. It talks as ForeignConsumer says."""

import os
import queue
import struct
import sys
import threading

import pulsar

url, topic, subscription, name = sys.argv[1:]
answers = queue.Queue()


def read_answers():
    for _ in sys.stdin:
        answers.put(True)
    answers.put(False)


reader = threading.Thread(target=read_answers, daemon=True)
reader.start()
# The client logs to standard output.
out = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
client = pulsar.Client(url)
consumer = client.subscribe(topic, subscription, consumer_type=pulsar.ConsumerType.KeyShared, consumer_name=name)
print("ready", file=out, flush=True)
while reader.is_alive():
    try:
        message = consumer.receive(timeout_millis=50)
    except pulsar.Timeout:
        continue
    print(*struct.unpack_from(">ii", message.data()), file=out, flush=True)
    if not answers.get():
        break
    consumer.acknowledge(message)
client.close()
