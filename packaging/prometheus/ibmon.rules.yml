# Alerts for ibmon's daemon, in any schema. They assume that the scrape job is called ibmon.
# ibmon judges the fabric itself, so its limits and silences hold here too.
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
      - alert: IbmonFault
        expr: ibmon_faults > 0 or ibmon_writer_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "ibmon on {{ $labels.instance }} cannot store or send its readings; see its log"
      # One alert for each finding, with the finding's severity, however many monitors report it.
      # Two kinds keep their instance: a monitor's own trouble, and an id without a GUID on a fabric
      # that is named after a local port, which another cluster may have too.
      # While no monitor that reported it gives a verdict, as in a restart, nothing is known to be
      # mended, so the last two parts keep the alert firing.
      - alert: InfinibandFinding
        expr: |
          max without (place) (
            ibmon_finding_info{severity!="info", check="monitor_state"}
            or ibmon_finding_info{severity!="info", fabric=~".*:.*", id!~"[a-z_]+/0x.*"}
          )
          or max without (place, instance) (
            ibmon_finding_info{severity!="info", check!="monitor_state"}
            unless ibmon_finding_info{fabric=~".*:.*", id!~"[a-z_]+/0x.*"}
          )
          or (
            max without (alertname, alertstate) (ALERTS{alertname="InfinibandFinding", alertstate="firing", instance!=""})
            unless on (instance, fabric) ibmon_findings
            and on (instance) up
          )
          or (
            max without (alertname, alertstate) (ALERTS{alertname="InfinibandFinding", alertstate="firing", instance=""})
            and on (fabric, id) (max_over_time(ibmon_finding_info[1d]) and on (instance) up)
            unless on (fabric, id) (max_over_time(ibmon_finding_info[1d]) and on (instance, fabric) ibmon_findings)
          )
        annotations:
          summary: >-
            {{ $labels.check }}
            {{- range printf "topk(1, ibmon_finding_info{fabric=%q,id=%q})" $labels.fabric $labels.id | query }}
            at {{ .Labels.place }}{{ end }}
          hosts: >-
            {{ range printf "topk(1, ibmon_finding_advice_info{fabric=%q,id=%q})" $labels.fabric $labels.id | query }}
            {{- .Labels.hosts }}{{ end }}
          advice: >-
            {{ range printf "topk(1, ibmon_finding_advice_info{fabric=%q,id=%q})" $labels.fabric $labels.id | query }}
            {{- .Labels.advice }}{{ end }}
          jobs: >-
            {{ range printf "topk(1, ibmon_finding_advice_info{fabric=%q,id=%q})" $labels.fabric $labels.id | query }}
            {{- .Labels.jobs }}{{ end }}
