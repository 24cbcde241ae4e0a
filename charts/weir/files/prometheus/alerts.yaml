# Alerts on the series that podmonitors.yaml collects. alerts_test.yaml tests them.
groups:
  - name: weir
    rules:
      - alert: WeirOperatorDown
        expr: absent(up{job="weir-operator"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No Weir operator is up.
          description: Jobs keep running and checkpointing, but a lost pod is not replaced.
      - alert: WeirOperatorHasNoLeader
        expr: max(weir_operator_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Replicas of the Weir operator are up, but none leads.
          description: A lost pod is not replaced, and most other alerts cannot fire. The replicas' logs give the cause.
      - alert: WeirDefaultsInvalid
        expr: min(weir_operator_defaults_valid) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The Weir operator's defaults have a mistake.
          description: While such a replica leads, no job is started or upgraded. Its log names the mistake.
      - alert: WeirNamespaceNotServed
        expr: max by (job_namespace) (weir_operator_namespace_served) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The Weir operator cannot read the namespace {{ $labels.job_namespace }}, which it is to serve.
          description: Put its RoleBinding back, or stop asking for the namespace.
      - alert: WeirFilesLeft
        expr: sum(increase(weir_operator_files_left_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Files that were to be deleted with a job or a Savepoint are still in storage.
          description: The ConfigMaps with the label weirstream.io/files-left in the operator's namespace list them.
      - alert: WeirRolloutStopped
        expr: |
          max by (job_namespace, job_name) (weir_job_updating) == 1
          and on (job_namespace, job_name) weir_job_condition{type=~"Ready|Checkpointing"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The update of job {{ $labels.job_namespace }}/{{ $labels.job_name }} has not succeeded, so no other job is updated.
          description: Its Ready and Checkpointing conditions give the cause.
      - alert: WeirJobStalled
        expr: max by (job_namespace, job_name) (weir_job_condition{type=~"Stalled|RolledBack"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Job {{ $labels.job_namespace }}/{{ $labels.job_name }} needs a person's help.
          description: Its Stalled or RolledBack condition gives the cause.
      - alert: WeirJobNotRunning
        expr: max by (job_namespace, job_name) (weir_job_phase{phase!~"Running|Suspended|Finished"}) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Job {{ $labels.job_namespace }}/{{ $labels.job_name }} has not reached the phase Running for 15 minutes.
          description: Its Ready condition says what it waits for.
      - alert: WeirJobRestarting
        expr: max by (job_namespace, job_name) (increase(weir_job_restarts_total[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Job {{ $labels.job_namespace }}/{{ $labels.job_name }} restarted more than three times in 30 minutes.
          description: status.lastFailure gives the latest cause.
      - alert: WeirCheckpointsFailing
        expr: |
          sum by (job_namespace, job_name) (increase(weir_checkpoints_total{result="failed"}[15m])) > 0
          unless sum by (job_namespace, job_name) (increase(weir_checkpoints_total{result="completed"}[15m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Checkpoints of job {{ $labels.job_namespace }}/{{ $labels.job_name }} fail, and none has completed for 15 minutes.
          description: Exactly-once output waits meanwhile. Its Checkpointing condition gives the cause.
      - alert: WeirCheckpointOld
        expr: |
          time() - max by (job_namespace, job_name) (weir_job_last_checkpoint_timestamp_seconds) > 3600
          and on (job_namespace, job_name) weir_job_phase{phase="Running"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The last checkpoint of job {{ $labels.job_namespace }}/{{ $labels.job_name }} is over an hour old.
          description: A failure now would replay all input since then.
      - alert: WeirBacklogGrowing
        expr: |
          deriv(max by (job_namespace, job_name, step) (weir_source_backlog_records)[15m:1m]) > 0
          and max by (job_namespace, job_name, step) (weir_source_backlog_records) > 300 * sum by (job_namespace, job_name, step) (rate(weir_step_records_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Source {{ $labels.step }} of job {{ $labels.job_namespace }}/{{ $labels.job_name }} is over five minutes behind, and falling further.
          description: Give the job more pods, or see which step is busiest.
      - alert: WeirAutoscalerLimited
        expr: max by (job_namespace, job_name) (weir_job_condition{type="Autoscaling"}) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Job {{ $labels.job_namespace }}/{{ $labels.job_name }} is overloaded, and the autoscaler cannot help.
          description: Its Autoscaling condition says why.
      - alert: WeirRecordsSetAside
        expr: |
          sum by (job_namespace, job_name, step) (rate(weir_step_late_records_total[10m]) + rate(weir_step_bad_records_total[10m]))
          > 0.01 * sum by (job_namespace, job_name, step) (rate(weir_step_records_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the records of {{ $labels.step }} in job {{ $labels.job_namespace }}/{{ $labels.job_name }} are late or bad.
          description: Raise eventTime.maxDelay, or look at the step's late and errors outputs.
      - alert: WeirSavepointFailed
        expr: max by (job_namespace, job_name) (weir_job_savepoints{phase="Failed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A Savepoint of job {{ $labels.job_namespace }}/{{ $labels.job_name }} has failed.
          description: Its Ready condition gives the cause. Deleting it ends this alert.
