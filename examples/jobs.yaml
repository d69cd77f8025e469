# horolog serve --apply examples/jobs.yaml --worker examples/worker.yaml
#
# Both files are read again when they change, so try editing them while it runs.
jobs:
  - group: demo
    name: hello
    class: demo
    method: greet
    description: Greets whoever its argument names
    args: [world]
    triggers:
      - cron: "*/2 * * * * ?"

  - group: demo
    name: counter
    class: demo
    method: count
    description: Counts its own runs in its state, which survives a restart
    initial_state: 0
    triggers:
      - every: 5s

  - group: demo
    name: month-end
    class: demo
    method: greet
    description: Waits for the last weekday of the month
    args: [accountants]
    triggers:
      - cron: 0 30 18 LW * ?
        zone: Asia/Shanghai
