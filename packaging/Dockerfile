# Apache's image with entry-buckets. The context is the unpacked archive, or dist/:
#   docker build -t pulsar-entry-buckets dist
ARG PULSAR_VERSION=5.0.1
FROM apachepulsar/pulsar:${PULSAR_VERSION}

COPY protocols/*.nar /pulsar/protocols/
COPY cli/*.nar /pulsar/cliextensions/

# The last line for a setting counts. If you have other protocol handlers or commands, set the whole list again.
RUN printf '\nmessagingProtocols=entry-buckets\n' | tee -a /pulsar/conf/broker.conf >>/pulsar/conf/standalone.conf \
  && printf '\ncustomCommandFactories=entry-buckets\n' >>/pulsar/conf/client.conf
