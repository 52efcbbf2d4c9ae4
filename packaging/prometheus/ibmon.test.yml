# promtool test rules ibmon.test.yml. Each fault starts after half an hour.
rule_files: [ibmon.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="ibmon",instance="a"}', values: 1x30 0x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: IbmonDown}
      - eval_time: 60m
        alertname: IbmonDown
        exp_alerts:
          - exp_labels: {job: ibmon, instance: a, severity: critical}
            exp_annotations: {summary: "ibmon on a does not answer"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_sweep_timestamp_seconds{instance="a"}', values: 0+60x30 1800x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: IbmonNotSweeping}
      - eval_time: 60m
        alertname: IbmonNotSweeping
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: "ibmon on a has no fresh sweep; see its log"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_writer_up{instance="a"}', values: 1x30 0x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: IbmonFault}
      - eval_time: 60m
        alertname: IbmonFault
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "ibmon on a cannot store or send its readings; see its log"}
  # Two clusters whose fabrics have one name. The monitor of the faulty one is away from minute 40 to
  # 50, and the fault is mended at minute 70.
  - interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1x39 0x9 1x40}
      - {series: 'up{instance="b"}', values: 1x90}
      - {series: 'ibmon_findings{instance="a",fabric="f:1"}', values: 1x39 stale _x9 1x40}
      - {series: 'ibmon_findings{instance="b",fabric="f:1"}', values: 0x90}
      - series: 'ibmon_finding_info{instance="a",fabric="f:1",id="sm_missing/f",check="sm_missing",severity="critical",place="f"}'
        values: _x30 1x9 stale _x9 1x19 stale
      - series: 'ibmon_finding_advice_info{instance="a",fabric="f:1",id="sm_missing/f",hosts="gpu[1-2]",advice="start one",jobs="jobs hit: 7"}'
        values: _x30 1x9 stale _x9 1x19 stale
      - {series: 'ibmon_finding_info{instance="b",fabric="f:1",id="x",check="generic_name",severity="info"}', values: 1x90}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandFinding}
      - eval_time: 35m
        alertname: InfinibandFinding
        exp_alerts:
          - exp_labels: &labels {instance: a, fabric: "f:1", id: sm_missing/f, check: sm_missing, severity: critical}
            exp_annotations: {summary: sm_missing at f, hosts: "gpu[1-2]", advice: start one, jobs: "jobs hit: 7"}
      - eval_time: 48m
        alertname: InfinibandFinding
        exp_alerts:
          - exp_labels: *labels
            exp_annotations: {summary: sm_missing, hosts: "", advice: "", jobs: ""}
      - {eval_time: 72m, alertname: InfinibandFinding}
  # The same with a name from the config, where a second monitor would share the alert.
  - interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1x39 0x9 1x40}
      - {series: 'up{instance="b"}', values: 1x90}
      - {series: 'ibmon_findings{instance="a",fabric="f"}', values: 1x39 stale _x9 1x40}
      - {series: 'ibmon_findings{instance="b",fabric="f"}', values: 0x90}
      - series: 'ibmon_finding_info{instance="a",fabric="f",id="sm_missing/f",check="sm_missing",severity="critical",place="f"}'
        values: _x30 1x9 stale _x9 1x19 stale
      - series: 'ibmon_finding_advice_info{instance="a",fabric="f",id="sm_missing/f",hosts="gpu[1-2]",advice="start one",jobs="jobs hit: 7"}'
        values: _x30 1x9 stale _x9 1x19 stale
      - {series: 'ibmon_finding_info{instance="b",fabric="f",id="x",check="generic_name",severity="info"}', values: 1x90}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandFinding}
      - eval_time: 35m
        alertname: InfinibandFinding
        exp_alerts:
          - exp_labels: &shared {fabric: f, id: sm_missing/f, check: sm_missing, severity: critical}
            exp_annotations: {summary: sm_missing at f, hosts: "gpu[1-2]", advice: start one, jobs: "jobs hit: 7"}
      - eval_time: 48m
        alertname: InfinibandFinding
        exp_alerts:
          - exp_labels: *shared
            exp_annotations: {summary: sm_missing, hosts: "", advice: "", jobs: ""}
      - {eval_time: 72m, alertname: InfinibandFinding}
