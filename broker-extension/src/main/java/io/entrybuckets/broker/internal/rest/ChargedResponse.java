package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import org.asynchttpclient.AsyncCompletionHandlerBase;
import org.asynchttpclient.HttpResponseBodyPart;

/** Gathers another broker's answer to a read, and gives it up as soon as the budget has no room for it. */
final class ChargedResponse extends AsyncCompletionHandlerBase {
    /** The parts, their join, what the Base64 decodes to, and the message taken out of that. */
    private static final int COPIES = 4;

    private final Account account;

    ChargedResponse(Account account) {
        this.account = account;
    }

    @Override
    public State onBodyPartReceived(HttpResponseBodyPart part) throws Exception {
        account.take((long) COPIES * part.length());
        return super.onBodyPartReceived(part);
    }
}
