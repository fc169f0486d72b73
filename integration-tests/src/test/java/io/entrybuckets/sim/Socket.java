package io.entrybuckets.sim;

/** Both directions between a member and a broker. */
record Socket(Pipe toBroker, Pipe toMember) {
    static Socket between(World world, Node member, Node broker) {
        return new Socket(new Pipe(broker, world::networkMillis), new Pipe(member, world::networkMillis));
    }
}
