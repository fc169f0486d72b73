package io.entrybuckets.admin.internal.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.admin.internal.terminal.Failure;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NameArgumentTest {
    @ParameterizedTest
    @CsvSource({
        "orders, topic://public/default/orders",
        "acme/shop/orders, topic://acme/shop/orders",
        "topic://acme/shop/orders, topic://acme/shop/orders",
        "persistent://acme/shop/orders, persistent://acme/shop/orders"
    })
    void aShortNameMeansAScalableTopic(String given, String meant) throws Exception {
        assertThat(NameArgument.parse(given)).hasToString(meant);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "shop/orders", "a b/shop/orders", "acme/shop/", "queue://a/b/c", "..", "../../x"})
    void anythingElseIsRefusedWithTheFormsThatWork(String given) {
        assertThatThrownBy(() -> NameArgument.parse(given))
                .isInstanceOf(Failure.class)
                .hasMessageContainingAll("'" + given + "'", "TENANT/NAMESPACE/TOPIC");
    }
}
