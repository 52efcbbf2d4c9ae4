# Alerts for the native schema. They assume that the scrape job is called ibmon.
groups:
  - name: ibmon
    rules:
      - alert: IbmonDown
        expr: up{job="ibmon"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "ibmon on {{ $labels.instance }} does not answer"
      - alert: IbmonNotSweeping
        expr: ibmon_fabric_up == 0 or time() - ibmon_sweep_timestamp_seconds > 900 or (ibmon_build_info unless on (instance) ibmon_fabric_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "ibmon on {{ $labels.instance }} has no fresh sweep; see its log"
      - alert: IbmonGaps
        expr: sum without (what) (ibmon_gaps) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Part of {{ $labels.fabric }} cannot be read; ibmon counters lists it"
      - alert: IbmonFault
        expr: ibmon_faults > 0 or ibmon_writer_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "ibmon on {{ $labels.instance }} cannot store or send its readings; see its log"
      - alert: InfinibandCriticalFinding
        expr: ibmon_finding_info{severity="critical", check!="sm_missing"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.check }} at {{ $labels.place }}; ibmon check says more"
      - alert: InfinibandNoMaster
        expr: ibmon_fabric_up == 1 unless on (fabric) ibmon_subnet_manager_info{state="master"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.fabric }} has no master subnet manager"
      - alert: InfinibandSwitchLinkDown
        expr: ibmon_port_last_peer_info{type="switch"} and on (fabric, peer_guid) label_replace(ibmon_node_info{type="switch"}, "peer_guid", "$1", "guid", "(.*)")
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} port {{ $labels.port }} has lost its link to {{ $labels.peer_node }}"
      - alert: InfinibandLinkFlapping
        expr: increase(ibmon_port_link_downed_total[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} port {{ $labels.port }} keeps going down; reseat the cable"
      - alert: InfinibandLinkSlowed
        expr: ibmon_port_rate_bytes_per_second < max_over_time(ibmon_port_rate_bytes_per_second[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} port {{ $labels.port }} runs slower than it did; reseat the cable"
      - alert: InfinibandBitErrors
        expr: rate(ibmon_port_symbol_error_total[15m]) / (8 * ibmon_port_rate_bytes_per_second) > 1e-12
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} port {{ $labels.port }} has a bit error rate above 1e-12; reseat the cable"
      - alert: InfinibandDiscards
        expr: rate(ibmon_port_transmit_discards_total[15m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} port {{ $labels.port }} drops packets; look at what is behind it"
      - alert: InfinibandCounterSaturated
        expr: ibmon_port_saturated{counter!~"PortXmitWait|Port(Xmit|Rcv)(Data|Pkts)"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.counter }} is stuck on {{ $labels.node }} port {{ $labels.port }}; set reset_threshold"
