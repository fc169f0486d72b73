# For `promtool test rules`. Every rule fires for the subscription "sick", and none for "well".
rule_files:
  - ../../../../../conf/entry-buckets-alerts.yml
evaluation_interval: 30s
tests:
  - name: a stuck member pages after a minute and a half, and not for a short pause
    interval: 30s
    input_series:
      - series: pulsar_entry_buckets_stuck_seconds{cluster="c", namespace="t/n", topic="topic://t/n/orders", segment="0", subscription="sick"}
        values: 0 0 35 65 95 125 0
      - series: pulsar_entry_buckets_stuck_seconds{cluster="c", namespace="t/n", topic="topic://t/n/orders", segment="0", subscription="well"}
        values: 0 10 40 0 20 0 0
    alert_rule_test:
      - {eval_time: 90s, alertname: EntryBucketsMemberStuck, exp_alerts: []}
      - eval_time: 2m
        alertname: EntryBucketsMemberStuck
        exp_alerts:
          - exp_labels: {severity: critical, cluster: c, namespace: t/n, topic: "topic://t/n/orders", subscription: sick}
            exp_annotations:
              summary: A consumer of sick on topic://t/n/orders takes no messages
              description: >-
                Its application has left messages waiting for 1m 35s.
                `entry-buckets doctor` names it, and says whether a handler hangs or its keys should move.
      - {eval_time: 3m, alertname: EntryBucketsMemberStuck, exp_alerts: []}

  - name: each other rule fires for its own trouble
    interval: 1m
    input_series:
      - {series: 'pulsar_entry_buckets_lag_seconds{subscription="sick", reason="no_owner"}', values: 0+60x30}
      - {series: 'pulsar_entry_buckets_lag_seconds{subscription="sick", reason="no_permits"}', values: 0+60x30}
      - {series: 'pulsar_entry_buckets_lag_seconds{subscription="well", reason="no_owner"}', values: 0+0x30}
      - {series: 'pulsar_entry_buckets_lag_seconds{subscription="well", reason="flowing"}', values: 90+0x30}
      - {series: 'pulsar_entry_buckets_keys_behind{subscription="sick", reason="hung"}', values: 1+0x30}
      - {series: 'pulsar_entry_buckets_keys_behind{subscription="sick", reason="outage"}', values: 800+0x30}
      - {series: 'pulsar_entry_buckets_keys_behind{subscription="well", reason="slow"}', values: 5+0x30}
      - {series: 'pulsar_entry_buckets_keys_behind{subscription="well", reason="outage"}', values: 0+0x29 800}
      - {series: 'pulsar_entry_buckets_lease_losses_total{subscription="sick"}', values: 0+1x30}
      - {series: 'pulsar_entry_buckets_lease_losses_total{subscription="well"}', values: 0+0x25 1+0x4}
      - {series: 'pulsar_entry_buckets_handovers_total{subscription="sick", cause="revoke_deadline"}', values: 0+0x25 1+0x4}
      - {series: 'pulsar_entry_buckets_handovers_total{subscription="well", cause="reassigned"}', values: 0+5x30}
      - {series: 'pulsar_entry_buckets_entries_total{subscription="sick"}', values: 0+100x30}
      - {series: 'pulsar_entry_buckets_entries_total{subscription="well"}', values: 0+100x30}
      - {series: 'pulsar_entry_buckets_slow_path_entries_total{subscription="sick"}', values: 0+50x30}
      - {series: 'pulsar_entry_buckets_slow_path_entries_total{subscription="well"}', values: 0+1x30}
      - {series: 'pulsar_entry_buckets_delayed_messages_total{subscription="sick"}', values: 0+1x30}
      - {series: 'pulsar_entry_buckets_delayed_messages_total{subscription="well"}', values: 7+0x30}
      - {series: 'pulsar_entry_buckets_unanswered_segments{instance="sick"}', values: 1+0x30}
      - {series: 'pulsar_entry_buckets_unanswered_segments{instance="well"}', values: 0+0x28 1 1}
    promql_expr_test:
      - expr: count by (alertname, subscription, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EntryBucketsHandlerHung", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsOutage", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsNoOwner", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsLaneLagging", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsLeasesLost", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsRevokeDeadlineMissed", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsSlowPath", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsDelayIgnored", subscription="sick"}', value: 1}
          - {labels: '{alertname="EntryBucketsSegmentsUnanswered", instance="sick"}', value: 1}
