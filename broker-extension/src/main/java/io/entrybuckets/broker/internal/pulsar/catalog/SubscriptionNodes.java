package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.regex.Pattern;

/**
 * The name under which a subscription of a scalable topic is registered. Pulsar puts that name into paths of the
 * metadata store and into URLs as it is, so it would take {@code app;v2} for {@code app}, and prune a segment as soon
 * as that one is done. Such a subscription is registered under an alias, which as part of a URL reads as its real name.
 */
public final class SubscriptionNodes {
    /** A server drops this from a URL, as a matrix parameter. It tells an alias from a name that merely looks escaped. */
    static final String SUFFIX = ";entry-buckets";

    /** What has a meaning in a URL or its template, and what ZooKeeper refuses in a path. */
    private static final Pattern MISREAD =
            Pattern.compile("[/;{}]|%\\p{XDigit}{2}|[^\\x20-\\x7e\\xa0-\\ud7ff\\uf900-\\uffef]");

    private static final Pattern ALIAS = Pattern.compile("(?:[\\w.*-]|%[0-9A-F]{2})++" + SUFFIX);

    private SubscriptionNodes() {}

    public static boolean needsAlias(String subscription) {
        return MISREAD.matcher(subscription).find();
    }

    public static String nodeOf(String subscription) {
        return needsAlias(subscription) ? inUrl(subscription) + SUFFIX : subscription;
    }

    static boolean isAlias(String node) {
        return ALIAS.matcher(node).matches();
    }

    public static String subscriptionOf(String node) {
        return isAlias(node) ? URLDecoder.decode(node.substring(0, node.length() - SUFFIX.length()), UTF_8) : node;
    }

    /** Returns any text as one part of a URL's path, for the calls of Pulsar's admin client that escape nothing. */
    public static String inUrl(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
