zabbix_export:
  version: '6.0'
  groups:
    - uuid: 7df96b18c230490a9a0a9e2307226338
      name: Templates
  templates:
    - uuid: b900c6eb45ca406fa9487a07059eae64
      template: InfiniBand by ibmon
      name: InfiniBand by ibmon
      description: Needs ibmon.conf in the agent's include directory.
      groups: [{name: Templates}]
      macros:
        - {macro: '{$IB.ERRORS.MAX}', value: '0.1', description: Errors per second that are still fine.}
        - {macro: '{$IB.LINK_LAYER.MATCHES}', value: '.*', description: Set it to InfiniBand to leave out RoCE ports.}
      discovery_rules:
        - uuid: a5d5aabe9a3847b1acfd7be0299120cb
          name: InfiniBand ports
          key: infiniband.discovery
          delay: 1h
          filter:
            conditions:
              - {macro: '{#LINK_LAYER}', value: '{$IB.LINK_LAYER.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: 07c547289de14eb4808538fcee88620d
              name: 'InfiniBand {#HCA}: Bits sent'
              key: 'infiniband.port_xmit_bytes[{#HCA}]'
              delay: 1m
              value_type: FLOAT
              units: 'bps'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
                - {type: MULTIPLIER, parameters: ['8']}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 4451d6c3a3a349868b337ea582f9e260
              name: 'InfiniBand {#HCA}: Bits received'
              key: 'infiniband.port_rcv_bytes[{#HCA}]'
              delay: 1m
              value_type: FLOAT
              units: 'bps'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
                - {type: MULTIPLIER, parameters: ['8']}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 327d90d63caf418c9ec6ad9270dea14b
              name: 'InfiniBand {#HCA}: Packets sent'
              key: 'infiniband.port_xmit_packets[{#HCA}]'
              delay: 1m
              value_type: FLOAT
              units: 'pps'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 4a12ddfa6ee14f85b2794e52c7691156
              name: 'InfiniBand {#HCA}: Packets received'
              key: 'infiniband.port_rcv_packets[{#HCA}]'
              delay: 1m
              value_type: FLOAT
              units: 'pps'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 600b5cfc64e34b80837ed0c221e11255
              name: 'InfiniBand {#HCA}: State'
              key: 'infiniband.state[{#HCA}]'
              delay: 1m
              valuemap: {name: InfiniBand state}
              preprocessing:
                # An unsupported item raises no problem, so an adapter that vanished would go unnoticed.
                - {type: CHECK_NOT_SUPPORTED, parameters: [''], error_handler: CUSTOM_VALUE, error_handler_params: '0'}
              tags: [{tag: port, value: '{#HCA}'}]
              trigger_prototypes:
                - uuid: 590a2070d18d4488afa6b6dae429f65b
                  name: 'InfiniBand {#HCA}: The port is no longer active'
                  expression: 'last(/InfiniBand by ibmon/infiniband.state[{#HCA}])<>4 and last(/InfiniBand by ibmon/infiniband.state[{#HCA}],#2)=4'
                  priority: HIGH
                  recovery_mode: RECOVERY_EXPRESSION
                  recovery_expression: 'last(/InfiniBand by ibmon/infiniband.state[{#HCA}])=4'
                  manual_close: 'YES'
                - uuid: d0c4e28f2693431ca66d9e691ebc9877
                  name: 'InfiniBand {#HCA}: The link is up, but no subnet manager has activated it'
                  expression: 'min(/InfiniBand by ibmon/infiniband.state[{#HCA}],#5)>1 and max(/InfiniBand by ibmon/infiniband.state[{#HCA}],#5)<4'
                  priority: AVERAGE
            - uuid: 84b6ec1dc98d49a09af19d050f45c1cb
              name: 'InfiniBand {#HCA}: Physical state'
              key: 'infiniband.phys_state[{#HCA}]'
              delay: 1m
              valuemap: {name: InfiniBand physical state}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 0b7e4666302d4910a5870b15c1179ebb
              name: 'InfiniBand {#HCA}: Rate'
              key: 'infiniband.rate_bps[{#HCA}]'
              delay: 1m
              units: 'bps'
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 83375dc303a4465e97cb4e662d70dfda
              name: 'InfiniBand {#HCA}: Symbol errors'
              key: 'infiniband.counter[{#HCA},symbol_error]'
              delay: 1m
              value_type: FLOAT
              units: '!/s'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#HCA}'}]
              trigger_prototypes:
                - uuid: bcd86fd4072344bca5f5471ba2f41ecd
                  name: 'InfiniBand {#HCA}: Symbol errors keep rising'
                  expression: 'min(/InfiniBand by ibmon/infiniband.counter[{#HCA},symbol_error],#3)>{$IB.ERRORS.MAX}'
                  priority: WARNING
            - uuid: 44a24a7448f049039b91ed75fe00faa8
              name: 'InfiniBand {#HCA}: Receive errors'
              key: 'infiniband.counter[{#HCA},port_rcv_errors]'
              delay: 1m
              value_type: FLOAT
              units: '!/s'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#HCA}'}]
              trigger_prototypes:
                - uuid: f100b47f7b2b4b789506e261dddc11e1
                  name: 'InfiniBand {#HCA}: Receive errors keep rising'
                  expression: 'min(/InfiniBand by ibmon/infiniband.counter[{#HCA},port_rcv_errors],#3)>{$IB.ERRORS.MAX}'
                  priority: WARNING
            - uuid: f82f665d59514d5b8d5181df60dad54d
              name: 'InfiniBand {#HCA}: Discards'
              key: 'infiniband.counter[{#HCA},port_xmit_discards]'
              delay: 1m
              value_type: FLOAT
              units: '!/s'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#HCA}'}]
            - uuid: 648f8a16a5274584b6c0204cbfbe7507
              name: 'InfiniBand {#HCA}: Times down'
              key: 'infiniband.counter[{#HCA},link_downed]'
              delay: 1m
              tags: [{tag: port, value: '{#HCA}'}]
              trigger_prototypes:
                - uuid: 16ca3acb690e4f8498a861e683d45cd0
                  name: 'InfiniBand {#HCA}: The link flaps'
                  expression: 'last(/InfiniBand by ibmon/infiniband.counter[{#HCA},link_downed])-min(/InfiniBand by ibmon/infiniband.counter[{#HCA},link_downed],1h)>2'
                  priority: WARNING
          trigger_prototypes:
            - uuid: c002005ca4f445bc8fd8220239e3251b
              name: 'InfiniBand {#HCA}: The link is slower than it was'
              expression: 'last(/InfiniBand by ibmon/infiniband.rate_bps[{#HCA}])<max(/InfiniBand by ibmon/infiniband.rate_bps[{#HCA}],7d) and last(/InfiniBand by ibmon/infiniband.state[{#HCA}])=4'
              priority: WARNING
          graph_prototypes:
            - uuid: 48ea4bb9add0494f9241398d900d30b2
              name: 'InfiniBand {#HCA}: Traffic'
              graph_items:
                - {sortorder: '0', color: '0072B2', item: {host: InfiniBand by ibmon, key: 'infiniband.port_xmit_bytes[{#HCA}]'}}
                - {sortorder: '1', color: 'E69F00', item: {host: InfiniBand by ibmon, key: 'infiniband.port_rcv_bytes[{#HCA}]'}}
            - uuid: b162859a54634ef984c9e1b4e091e253
              name: 'InfiniBand {#HCA}: Errors'
              graph_items:
                - {sortorder: '0', color: '0072B2', item: {host: InfiniBand by ibmon, key: 'infiniband.counter[{#HCA},symbol_error]'}}
                - {sortorder: '1', color: 'E69F00', item: {host: InfiniBand by ibmon, key: 'infiniband.counter[{#HCA},port_rcv_errors]'}}
                - {sortorder: '2', color: '009E73', item: {host: InfiniBand by ibmon, key: 'infiniband.counter[{#HCA},port_xmit_discards]'}}
      valuemaps:
        - uuid: e86cc3186b614b6dba8245575df3518c
          name: InfiniBand state
          mappings:
            - {value: '0', newvalue: Missing}
            - {value: '1', newvalue: Down}
            - {value: '2', newvalue: Init}
            - {value: '3', newvalue: Armed}
            - {value: '4', newvalue: Active}
        - uuid: 2ae4b6fe173a46e48cc002667e5871d6
          name: InfiniBand physical state
          mappings:
            - {value: '1', newvalue: Sleep}
            - {value: '2', newvalue: Polling}
            - {value: '3', newvalue: Disabled}
            - {value: '4', newvalue: Training}
            - {value: '5', newvalue: Link up}
            - {value: '6', newvalue: Error recovery}
            - {value: '7', newvalue: PHY test}
