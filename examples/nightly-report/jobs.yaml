# A report that is built between 01:30 and 05:00 on the nights before working days, or not at all.
#
#   horolog serve --apply examples/nightly-report/jobs.yaml --worker examples/nightly-report/worker.yaml
#   horolog job run reports/nightly --wait
jobs:
  - group: reports
    name: nightly
    class: reports
    method: diskUsage
    args: [.]
    timeout: 20m
    retry: {attempts: 3, backoff: 5m}
    triggers:
      - daily: {at: "01:30"}
        zone: Europe/Oslo
        calendar: working-days
        # After an outage it still starts until 03:30, which leaves time for every attempt. Later it is skipped.
        start_within: 2h

calendars:
  - name: working-days
    zone: Europe/Oslo
    exclude:
      weekdays: [SAT, SUN]
      annual: ["01-01", "05-17", "12-25", "12-26"]
