handlers:
  - class: reports
    method: diskUsage
    command: [./report.sh]
