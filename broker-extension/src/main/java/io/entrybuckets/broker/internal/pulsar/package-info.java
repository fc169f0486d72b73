/**
 * The adapters, in the packages below, are all that touches a broker's internals. Here is what they share.
 *
 * <p><b>A new version of Pulsar:</b>
 *
 * <ol>
 *   <li>Start that broker with the NAR. {@code Linkage} names each class, method or field that is gone.
 *   <li>Put each difference behind {@code BrokerVersion}, whose {@code RUNNING} chooses by the classes that the
 *       broker has. Name a new implementation in {@code SegmentTopicFactory}'s check of the linkage, which must leave
 *       out those of the other versions.
 *   <li>Add a module like {@code testkit/stock-broker-4}, a value to {@code PulsarVersion}, and an execution like
 *       {@code pulsar-4} to the POM of {@code integration-tests}, which runs the tests that are marked {@code
 *       @BothVersions}.
 *   <li>Go through the list below, since {@code Linkage} sees only names.
 * </ol>
 *
 * <p>A public instance method of our subclass of a Pulsar class must override one of Pulsar's or implement an
 * interface of ours. {@code Linkage} takes any other for an override that Pulsar has dropped.
 *
 * <p>We rely on the following, in the classes that are named, of the broker and of the client.
 *
 * <ul>
 *   <li>Subclassing {@code PersistentTopic}, {@code NonPersistentTopic}, {@code PersistentSubscription}, {@code
 *       AbstractBaseDispatcher} and {@code Consumer}: {@code SegmentTopic}, {@code NamespaceProbe}, {@code
 *       SegmentSubscription}, {@code BucketDispatcher}, {@code TakenOverConsumer}, {@code ReaderConsumer}
 *   <li>Reflection on {@code BrokerService.setTopicFactory}, and on the handlers of {@code WebService}: {@code
 *       SegmentTopicFactory}, {@code WebServer}
 *   <li>Interceptors start before the ports open: {@code EarlyInstaller}
 *   <li>Closing and deleting a topic both call {@code unregisterTopicPolicyListener}: {@code SegmentTopic}
 *   <li>A Failover consumer keeps no state for each message: {@code TakenOverConsumer}
 *   <li>A client treats the ledger of an id as a number that it only gives back: {@code PartId}
 *   <li>The store of pending acknowledgements takes real positions, with the bits of the messages that are left:
 *       {@code PulsarAcks}
 *   <li>The epoch and the redelivery count reach the client, and the count is asked for once an entry, in order:
 *       {@code DispatchHost}, {@code RedeliveryCounts}
 *   <li>The command sender takes entries without permits: {@code Unstored}
 *   <li>A seek wipes mark-delete properties, and keeps internal cursor properties: {@code CursorStore}
 *   <li>A throttled mark-delete reports success before it is stored, and a cursor that closes stores it: {@code
 *       BrokerVersion}
 *   <li>A cursor that closes asks its log's settings at once whether its gaps go to a bookie, and
 *       a second close of it does nothing: {@code ManyGaps}
 *   <li>A cursor is closed or deleted after its dispatcher, and is given to no other subscription: {@code
 *       BucketDispatcher}
 *   <li>A broker that takes a log over adds a ledger before it writes, and each change of the list raises its
 *       version: {@code OwnershipProof}, {@code LedgerList}
 *   <li>A load is announced before the log is opened, and removes the last owner's ledger if that is empty: {@code
 *       ListsBeforeLoad}, {@code LossNote}
 *   <li>Only compaction leaves its ledger's id on the cursor that it moves, and it subscribes before it starts:
 *       {@code CompactionGap}
 *   <li>Sealing a segment wakes no read that waits: {@code LogReader}
 *   <li>Pruning goes by registered subscriptions and their backlog: {@code Registration}, {@code SegmentSubscription}
 *   <li>Subscription names enter Pulsar's own URLs unescaped: {@code SubscriptionNodes}
 *   <li>The paths of the metadata store, and the records of transactions: {@code ClassicCatalog}, {@code
 *       NamespaceFlag}, {@code Pulsar5Catalog}, {@code TransactionHost}
 *   <li>Clients are checked against the latest schema, and the schema storage takes a version twice: {@code
 *       LetterSchemas}
 *   <li>Subclassing {@code ConsumerImpl}, {@code PulsarClientImpl} and {@code MessageCryptoBc}: {@code LinkConsumer},
 *       {@code ConsumerConnections}, {@code Decryption}
 *   <li>Reflection on the v5 client's classic client, transaction, message and position vector, and on {@code
 *       tryDecryptDataKey}: {@code ClientBuilder}, {@code TopicLookup}, {@code PulsarTransaction}, {@code
 *       FoundMessage}, {@code Receipt}, {@code Decryption}
 *   <li>The client's watch sessions, segment producers and schema cache: {@code LayoutWatch}, {@code NamespaceWatch},
 *       {@code LetterOutlets}, {@code Schemas}
 *   <li>The texts of some errors: {@code ErrorText}, in the client
 *   <li>The formats of message ids, chunks and encrypted payloads, and the producer's choice of a log: {@code
 *       Addresses}, {@code Chunking}, {@code Letter}, {@code LetterCipher}, {@code TopicSnapshot}
 * </ul>
 *
 * <p>These threads and locks own the state in the broker:
 *
 * <ul>
 *   <li>The log's thread, {@code Segment.thread()}, which runs each {@code EventLoop} of that log: The engine, its
 *       front ends, the coordinator, the watches, the readers and the {@code Observer}
 *   <li>The subscription's monitor, which Pulsar takes too: {@code BucketDispatcher} and {@code Seeks}
 *   <li>{@code SegmentTopic.readsLock}: The start and the end of the read service
 *   <li>Their own monitors: {@code InFlight}, {@code MetadataChanges}, {@code MetadataBarrier}, {@code
 *       OwnershipProof}, {@code Losses}, {@code PartitionDeletions}, and the budgets
 * </ul>
 */
@NullMarked
package io.entrybuckets.broker.internal.pulsar;

import org.jspecify.annotations.NullMarked;
