# The handlers of jobs.yaml. A job's arguments follow the command's own, so here the first one is "$1".
handlers:
  - class: demo
    method: greet
    command: [sh, -c, 'echo "Hello, $1! This is the slot at $HOROLOG_SCHEDULED_AT."', greet]

  - class: demo
    method: count
    command:
      - sh
      - -c
      - |
        runs=$((HOROLOG_STATE + 1))
        printf '{"state": %d, "message": "run number %d"}' "$runs" "$runs" >"$HOROLOG_RESULT"
