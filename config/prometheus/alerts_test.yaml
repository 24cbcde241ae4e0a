# promtool test rules alerts_test.yaml
# In each case the job "sick" must alert, and the others must not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="weir-operator", pod="a"}', values: 0+0x90}
      - {series: 'up{job="weir-operator", pod="b"}', values: 1+0x20 0+0x70}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
      - expr: ALERTS{alertstate="firing"}
        eval_time: 35m
        exp_samples:
          - {labels: 'ALERTS{alertname="WeirOperatorDown", alertstate="firing", severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_operator_leader{pod="a"}', values: 0+0x90}
      - {series: 'weir_operator_leader{pod="b"}', values: 1+0x10 0+0x80}
    promql_expr_test:
      - expr: ALERTS{alertname="WeirOperatorHasNoLeader"}
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirOperatorHasNoLeader", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_operator_defaults_valid{pod="a"}', values: 1+0x90}
      - {series: 'weir_operator_defaults_valid{pod="b"}', values: _x10 0+0x80}
    promql_expr_test:
      - expr: ALERTS{alertname="WeirDefaultsInvalid"}
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirDefaultsInvalid", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_operator_namespace_served{job_namespace="well"}', values: 1+0x90}
      - {series: 'weir_operator_namespace_served{job_namespace="sick"}', values: 1+0x10 0+0x80}
    promql_expr_test:
      - expr: ALERTS{alertname="WeirNamespaceNotServed"}
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirNamespaceNotServed", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{job_namespace="sick", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_operator_files_left_total{pod="a"}', values: 0+0x10 1+0x80}
    promql_expr_test:
      - expr: ALERTS{alertname="WeirFilesLeft"}
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirFilesLeft", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_updating{job_namespace="shop", job_name="sick"}', values: 1+0x90}
      - {series: 'weir_job_condition{job_namespace="shop", job_name="sick", type="Ready"}', values: 1+0x10 0+0x80}
      - {series: 'weir_job_updating{job_namespace="shop", job_name="other"}', values: 0+0x90}
      - {series: 'weir_job_condition{job_namespace="shop", job_name="other", type="Ready"}', values: 0+0x90}
    promql_expr_test:
      - expr: ALERTS{alertname="WeirRolloutStopped"}
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirRolloutStopped", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_condition{job_namespace="shop", job_name="sick", type="Stalled"}', values: 1+0x90}
      - {series: 'weir_job_condition{job_namespace="shop", job_name="well", type="Ready"}', values: 1+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirJobStalled", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_phase{job_namespace="shop", job_name="sick", phase="Starting"}', values: 1+0x9 stale}
      - {series: 'weir_job_phase{job_namespace="shop", job_name="sick", phase="Recovering"}', values: _x10 1+0x80}
      - {series: 'weir_job_phase{job_namespace="shop", job_name="paused", phase="Suspended"}', values: 1+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirJobNotRunning", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_restarts_total{job_namespace="shop", job_name="sick"}', values: 0+0.2x90}
      - {series: 'weir_job_restarts_total{job_namespace="shop", job_name="well"}', values: 7+0x20 8+0x70}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirJobRestarting", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_checkpoints_total{job_namespace="shop", job_name="sick", result="failed"}', values: 0+1x90}
      - {series: 'weir_checkpoints_total{job_namespace="shop", job_name="sick", result="completed"}', values: 9+0x90}
      - {series: 'weir_checkpoints_total{job_namespace="shop", job_name="flaky", result="failed"}', values: 0+1x90}
      - {series: 'weir_checkpoints_total{job_namespace="shop", job_name="flaky", result="completed"}', values: 0+5x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirCheckpointsFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="critical"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_last_checkpoint_timestamp_seconds{job_namespace="shop", job_name="sick"}', values: 0+0x90}
      - {series: 'weir_job_last_checkpoint_timestamp_seconds{job_namespace="shop", job_name="paused"}', values: 0+0x90}
      - {series: 'weir_job_last_checkpoint_timestamp_seconds{job_namespace="shop", job_name="well"}', values: 0+60x90}
      - {series: 'weir_job_phase{job_namespace="shop", job_name="sick", phase="Running"}', values: 1+0x90}
      - {series: 'weir_job_phase{job_namespace="shop", job_name="paused", phase="Suspended"}', values: 1+0x90}
      - {series: 'weir_job_phase{job_namespace="shop", job_name="well", phase="Running"}', values: 1+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirCheckpointOld", alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_source_backlog_records{job_namespace="shop", job_name="sick", step="in"}', values: 0+6000x90}
      - {series: 'weir_source_backlog_records{job_namespace="shop", job_name="draining", step="in"}', values: 900000-6000x90}
      - {series: 'weir_source_backlog_records{job_namespace="shop", job_name="close", step="in"}', values: 0+10x90}
      - {series: 'weir_step_records_total{job_namespace="shop", job_name="sick", step="in"}', values: 0+6000x90}
      - {series: 'weir_step_records_total{job_namespace="shop", job_name="draining", step="in"}', values: 0+6000x90}
      - {series: 'weir_step_records_total{job_namespace="shop", job_name="close", step="in"}', values: 0+6000x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirBacklogGrowing", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", step="in", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_condition{job_namespace="shop", job_name="sick", type="Autoscaling"}', values: 0+0x90}
      - {series: 'weir_job_condition{job_namespace="shop", job_name="well", type="Autoscaling"}', values: 1+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirAutoscalerLimited", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_step_records_total{job_namespace="shop", job_name="sick", step="in"}', values: 0+1000x90}
      - {series: 'weir_step_late_records_total{job_namespace="shop", job_name="sick", step="in"}', values: 0+20x90}
      - {series: 'weir_step_bad_records_total{job_namespace="shop", job_name="sick", step="in"}', values: 0+0x90}
      - {series: 'weir_step_records_total{job_namespace="shop", job_name="well", step="in"}', values: 0+1000x90}
      - {series: 'weir_step_late_records_total{job_namespace="shop", job_name="well", step="in"}', values: 0+1x90}
      - {series: 'weir_step_bad_records_total{job_namespace="shop", job_name="well", step="in"}', values: 0+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirRecordsSetAside", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", step="in", severity="warning"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'weir_job_savepoints{job_namespace="shop", job_name="sick", phase="Failed"}', values: 1+0x90}
      - {series: 'weir_job_savepoints{job_namespace="shop", job_name="well", phase="Completed"}', values: 3+0x90}
    promql_expr_test:
      - expr: sum without (alertname, alertstate) (ALERTS{alertname="WeirSavepointFailed", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{job_namespace="shop", job_name="sick", severity="warning"}', value: 1}
