-- The same tables as in ../postgres, where the comments are.

CREATE TABLE id_blocks (
    id INTEGER PRIMARY KEY,
    latest INTEGER NOT NULL
) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    started INTEGER NOT NULL,
    orphaned INTEGER NOT NULL,
    in_line INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    triggers INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    failing INTEGER NOT NULL,
    fence INTEGER NOT NULL,
    hold_due_at INTEGER,
    hold_id INTEGER,
    hold_since INTEGER,
    hold_until INTEGER,
    kept INTEGER NOT NULL,
    prune_at INTEGER NOT NULL,
    pruned_through INTEGER,
    state TEXT NOT NULL DEFAULT 'null'
) STRICT;
CREATE INDEX jobs_to_prune ON jobs (prune_at);
CREATE INDEX jobs_failing ON jobs (id) WHERE failing = 1;

CREATE TABLE job_definitions (
    id INTEGER PRIMARY KEY,
    deleted_at INTEGER,
    key TEXT NOT NULL UNIQUE,
    application TEXT,
    definition TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_key ON job_definitions (key) WHERE deleted_at IS NULL;
CREATE INDEX jobs_by_application ON job_definitions (application) WHERE application IS NOT NULL;

CREATE TABLE triggers (
    id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL,
    due_at INTEGER,
    rank INTEGER NOT NULL,
    cursor_at INTEGER NOT NULL,
    next_slot INTEGER,
    last_slot INTEGER,
    awaits INTEGER,
    notes TEXT,
    problem TEXT
) STRICT;
CREATE INDEX triggers_due ON triggers (due_at, rank) WHERE due_at IS NOT NULL;
CREATE INDEX triggers_with_problems ON triggers (id) WHERE problem IS NOT NULL;

CREATE TABLE trigger_definitions (
    id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL,
    deleted_at INTEGER,
    owned INTEGER NOT NULL,
    key TEXT NOT NULL UNIQUE,
    job_group TEXT,
    calendar TEXT,
    definition TEXT NOT NULL
) STRICT;
CREATE INDEX triggers_by_key ON trigger_definitions (key) WHERE deleted_at IS NULL;
CREATE INDEX triggers_by_job ON trigger_definitions (job_id, key) WHERE deleted_at IS NULL;
CREATE INDEX triggers_by_job_group ON trigger_definitions (job_group, key) WHERE job_group IS NOT NULL;
CREATE INDEX triggers_by_calendar ON trigger_definitions (calendar, key) WHERE calendar IS NOT NULL;
CREATE INDEX triggers_deleted ON trigger_definitions (job_id, deleted_at) WHERE deleted_at IS NOT NULL;

CREATE TABLE executions (
    id INTEGER PRIMARY KEY,
    due_at INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    trigger_id INTEGER,
    grp INTEGER NOT NULL,
    queue INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    ready_at INTEGER,
    worker_id INTEGER,
    suspended INTEGER NOT NULL,
    -- An alert is owed if it does not start in time.
    watched INTEGER NOT NULL,
    seat INTEGER,
    record TEXT NOT NULL,
    start TEXT
) STRICT;
CREATE UNIQUE INDEX executions_started ON executions (job_id, seat) WHERE seat IS NOT NULL;
CREATE INDEX executions_in_line ON executions (job_id, due_at, rank, id) WHERE seat IS NULL;
CREATE INDEX executions_ready ON executions (queue, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX executions_watched ON executions (due_at) WHERE watched = 1;
CREATE INDEX executions_by_worker ON executions (worker_id) WHERE worker_id IS NOT NULL;

CREATE TABLE history (
    due_at INTEGER NOT NULL,
    id INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    trigger_id INTEGER,
    grp INTEGER NOT NULL,
    scheduled INTEGER NOT NULL,
    finished_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (due_at, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX history_by_job ON history (job_id, due_at, id);
CREATE INDEX history_by_group ON history (grp, due_at, id);
CREATE INDEX history_by_trouble ON history (status, due_at, id) WHERE status <> 'succeeded';

CREATE TABLE skips (
    trigger_id INTEGER NOT NULL,
    first_slot INTEGER NOT NULL,
    last_slot INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (trigger_id, first_slot)
) STRICT;
CREATE INDEX skips_by_job ON skips (job_id, last_slot);

CREATE TABLE logs (
    execution_id INTEGER NOT NULL,
    fence INTEGER NOT NULL,
    place INTEGER NOT NULL,
    chunk TEXT NOT NULL,
    PRIMARY KEY (execution_id, fence, place)
) STRICT;

CREATE TABLE group_pauses (
    prefix TEXT PRIMARY KEY,
    paused INTEGER NOT NULL,
    pauses TEXT NOT NULL
) STRICT;

CREATE TABLE calendars (
    name TEXT PRIMARY KEY,
    changed_at INTEGER NOT NULL,
    definition TEXT NOT NULL
) STRICT;

CREATE TABLE sweeps (
    id INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    after_key TEXT NOT NULL
) STRICT;

CREATE TABLE workers (
    id INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL UNIQUE,
    epoch INTEGER NOT NULL,
    lease INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    lease_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    node TEXT NOT NULL,
    offer TEXT NOT NULL
) STRICT;

CREATE TABLE declarations (
    worker_id INTEGER NOT NULL,
    application TEXT NOT NULL,
    digest INTEGER NOT NULL,
    appeared_at INTEGER NOT NULL,
    declaration TEXT NOT NULL,
    PRIMARY KEY (worker_id, application)
) STRICT;

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    up_since INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    skew INTEGER NOT NULL,
    standby INTEGER NOT NULL,
    stopped INTEGER NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL
) STRICT;

CREATE TABLE requests (
    job_id INTEGER NOT NULL,
    request TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    executions TEXT NOT NULL,
    PRIMARY KEY (job_id, request)
) STRICT;
CREATE INDEX requests_by_age ON requests (made_at);

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    token TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    made_at INTEGER NOT NULL,
    id INTEGER NOT NULL,
    grp INTEGER,
    job INTEGER,
    entry TEXT NOT NULL,
    PRIMARY KEY (made_at, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX audit_by_group ON audit (grp, made_at, id);
CREATE INDEX audit_by_job ON audit (job, made_at, id);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    alert TEXT NOT NULL
) STRICT;

-- `address` is a job and a target.
CREATE TABLE mailboxes (
    address TEXT PRIMARY KEY,
    due_at INTEGER NOT NULL,
    mailbox TEXT NOT NULL
) STRICT;
CREATE INDEX mailboxes_due ON mailboxes (due_at);
