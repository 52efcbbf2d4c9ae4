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
      - {series: 'ibmon_gaps{fabric="f",what="peer"}', values: 0x30 2x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: IbmonGaps}
      - eval_time: 60m
        alertname: IbmonGaps
        exp_alerts:
          - exp_labels: {fabric: f, severity: warning}
            exp_annotations: {summary: "Part of f cannot be read; ibmon counters lists it"}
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
  - interval: 1m
    input_series:
      - {series: 'ibmon_fabric_up{fabric="f"}', values: 1x90}
      - {series: 'ibmon_subnet_manager_info{fabric="f",state="master"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandNoMaster}
      - eval_time: 60m
        alertname: InfinibandNoMaster
        exp_alerts:
          - exp_labels: {fabric: f, severity: critical}
            exp_annotations: {summary: "f has no master subnet manager"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_last_peer_info{node="leaf1",port="3",type="switch",peer_guid="0x1",peer_node="spine1"}', values: _x30 1x60}
      - {series: 'ibmon_port_last_peer_info{type="switch",peer_guid="0x2",peer_node="host"}', values: 1x90}
      - {series: 'ibmon_node_info{guid="0x1",type="switch"}', values: 1x90}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandSwitchLinkDown}
      - eval_time: 60m
        alertname: InfinibandSwitchLinkDown
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", type: switch, peer_guid: "0x1", peer_node: spine1, severity: warning}
            exp_annotations: {summary: "leaf1 port 3 has lost its link to spine1"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_link_downed_total{node="leaf1",port="3"}', values: 200x30 200+1x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandLinkFlapping}
      - eval_time: 60m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", severity: warning}
            exp_annotations: {summary: "leaf1 port 3 keeps going down; reseat the cable"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_rate_bytes_per_second{node="leaf1",port="3"}', values: 25e9x30 6e9x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandLinkSlowed}
      - eval_time: 60m
        alertname: InfinibandLinkSlowed
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", severity: warning}
            exp_annotations: {summary: "leaf1 port 3 runs slower than it did; reseat the cable"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_symbol_error_total{node="leaf1",port="3"}', values: 0+1x30 30+100x60}
      - {series: 'ibmon_port_rate_bytes_per_second{node="leaf1",port="3"}', values: 25e9x90}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandBitErrors}
      - eval_time: 60m
        alertname: InfinibandBitErrors
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", severity: warning}
            exp_annotations: {summary: "leaf1 port 3 has a bit error rate above 1e-12; reseat the cable"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_transmit_discards_total{node="leaf1",port="3"}', values: 0x30 0+600x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandDiscards}
      - eval_time: 60m
        alertname: InfinibandDiscards
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", severity: warning}
            exp_annotations: {summary: "leaf1 port 3 drops packets; look at what is behind it"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_port_saturated{node="leaf1",port="3",counter="PortRcvErrors"}', values: _x30 1x60}
      - {series: 'ibmon_port_saturated{node="leaf1",port="3",counter="PortXmitWait"}', values: 1x90}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandCounterSaturated}
      - eval_time: 60m
        alertname: InfinibandCounterSaturated
        exp_alerts:
          - exp_labels: {node: leaf1, port: "3", counter: PortRcvErrors, severity: warning}
            exp_annotations: {summary: "PortRcvErrors is stuck on leaf1 port 3; set reset_threshold"}
  - interval: 1m
    input_series:
      - {series: 'ibmon_finding_info{severity="critical",check="link_lost",place="leaf1"}', values: _x30 1x60}
    alert_rule_test:
      - {eval_time: 28m, alertname: InfinibandCriticalFinding}
      - eval_time: 60m
        alertname: InfinibandCriticalFinding
        exp_alerts:
          - exp_labels: {check: link_lost, place: leaf1, severity: critical}
            exp_annotations: {summary: "link_lost at leaf1; ibmon check says more"}
