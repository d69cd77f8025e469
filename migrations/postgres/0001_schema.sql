-- Instants are microseconds since 1970. A key is GROUP/NAME, so a group is a range of keys. `grp` and `job` are digests.
-- There are no foreign keys: they would cost the firing path half its speed, and a job's row lock guards what refers to it.

CREATE SEQUENCE id_blocks;

-- The row to lock. Half of each page stays free, so that an update touches no index.
CREATE TABLE jobs (
    id bigint PRIMARY KEY,
    started bigint NOT NULL,
    orphaned bigint NOT NULL,
    in_line bigint NOT NULL,
    queued bigint NOT NULL,
    triggers bigint NOT NULL,
    spent bigint NOT NULL,
    failing bigint NOT NULL,
    fence bigint NOT NULL,
    hold_due_at bigint,
    hold_id bigint,
    hold_since bigint,
    hold_until bigint,
    kept bigint NOT NULL,
    prune_at bigint NOT NULL,
    pruned_through bigint,
    state text NOT NULL DEFAULT 'null'
) WITH (fillfactor = 45);
CREATE INDEX jobs_to_prune ON jobs (prune_at);
CREATE INDEX jobs_failing ON jobs (id) WHERE failing = 1;

CREATE TABLE job_definitions (
    id bigint PRIMARY KEY,
    deleted_at bigint,
    key text COLLATE "C" NOT NULL UNIQUE,
    application text COLLATE "C",
    definition text NOT NULL
);
CREATE INDEX jobs_by_key ON job_definitions (key) WHERE deleted_at IS NULL;
CREATE INDEX jobs_by_application ON job_definitions (application) WHERE application IS NOT NULL;

CREATE TABLE triggers (
    id bigint PRIMARY KEY,
    job_id bigint NOT NULL,
    due_at bigint,
    rank bigint NOT NULL,
    cursor_at bigint NOT NULL,
    next_slot bigint,
    last_slot bigint,
    awaits bigint,
    notes text,
    problem text
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX triggers_due ON triggers (due_at, rank) WHERE due_at IS NOT NULL;
CREATE INDEX triggers_with_problems ON triggers (id) WHERE problem IS NOT NULL;

CREATE TABLE trigger_definitions (
    id bigint PRIMARY KEY,
    job_id bigint NOT NULL,
    deleted_at bigint,
    -- A manifest or code, rather than the API, defined it.
    owned bigint NOT NULL,
    key text COLLATE "C" NOT NULL UNIQUE,
    -- Its job's group, where that is not its own.
    job_group text COLLATE "C",
    calendar text COLLATE "C",
    definition text NOT NULL
);
CREATE INDEX triggers_by_key ON trigger_definitions (key) WHERE deleted_at IS NULL;
CREATE INDEX triggers_by_job ON trigger_definitions (job_id, key) WHERE deleted_at IS NULL;
CREATE INDEX triggers_by_job_group ON trigger_definitions (job_group, key) WHERE job_group IS NOT NULL;
CREATE INDEX triggers_by_calendar ON trigger_definitions (calendar, key) WHERE calendar IS NOT NULL;
CREATE INDEX triggers_deleted ON trigger_definitions (job_id, deleted_at) WHERE deleted_at IS NOT NULL;

-- Only those that have not ended.
CREATE TABLE executions (
    id bigint PRIMARY KEY,
    due_at bigint NOT NULL,
    job_id bigint NOT NULL,
    trigger_id bigint,
    grp bigint NOT NULL,
    -- One for each handler, set of labels and priority.
    queue bigint NOT NULL,
    rank bigint NOT NULL,
    ready_at bigint,
    worker_id bigint,
    suspended bigint NOT NULL,
    -- An alert is owed if it does not start in time.
    watched bigint NOT NULL,
    -- Set from the first start. A stateful job has only seat 0.
    seat bigint,
    record text NOT NULL,
    start text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE UNIQUE INDEX executions_started ON executions (job_id, seat) WHERE seat IS NOT NULL;
CREATE INDEX executions_in_line ON executions (job_id, due_at, rank, id) WHERE seat IS NULL;
CREATE INDEX executions_ready ON executions (queue, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX executions_watched ON executions (due_at) WHERE watched = 1;
CREATE INDEX executions_by_worker ON executions (worker_id) WHERE worker_id IS NOT NULL;

CREATE TABLE history (
    due_at bigint NOT NULL,
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    trigger_id bigint,
    grp bigint NOT NULL,
    scheduled bigint NOT NULL,
    finished_at bigint NOT NULL,
    status text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (due_at, id)
);
CREATE INDEX history_by_job ON history (job_id, due_at, id);
CREATE INDEX history_by_group ON history (grp, due_at, id);
CREATE INDEX history_by_trouble ON history (status, due_at, id) WHERE status <> 'succeeded';

CREATE TABLE skips (
    trigger_id bigint NOT NULL,
    first_slot bigint NOT NULL,
    last_slot bigint NOT NULL,
    job_id bigint NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (trigger_id, first_slot)
);
CREATE INDEX skips_by_job ON skips (job_id, last_slot);

CREATE TABLE logs (
    execution_id bigint NOT NULL,
    fence bigint NOT NULL,
    place bigint NOT NULL,
    chunk text NOT NULL,
    PRIMARY KEY (execution_id, fence, place)
);

-- A row stays after its resume, which a trigger may not have taken in yet. `prefix` is the group and a slash.
CREATE TABLE group_pauses (
    prefix text COLLATE "C" PRIMARY KEY,
    paused bigint NOT NULL,
    pauses text NOT NULL
);

CREATE TABLE calendars (
    name text COLLATE "C" PRIMARY KEY,
    changed_at bigint NOT NULL,
    definition text NOT NULL
);

-- Work that follows from a committed change, and that any node may finish.
CREATE TABLE sweeps (
    id bigint PRIMARY KEY,
    subject text NOT NULL,
    after_key text NOT NULL
);

CREATE TABLE workers (
    id bigint PRIMARY KEY,
    -- New with every resumption. Being unique makes it a key, so a change of it conflicts with a claim's lock.
    stream bigint NOT NULL UNIQUE,
    epoch bigint NOT NULL,
    lease bigint NOT NULL,
    expires_at bigint NOT NULL,
    lease_hash text COLLATE "C" NOT NULL UNIQUE,
    name text NOT NULL,
    node text NOT NULL,
    offer text NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE declarations (
    worker_id bigint NOT NULL,
    application text COLLATE "C" NOT NULL,
    digest bigint NOT NULL,
    appeared_at bigint NOT NULL,
    declaration text NOT NULL,
    PRIMARY KEY (worker_id, application)
);

-- One row for each unbroken stretch of a node's contact with the database.
CREATE TABLE nodes (
    id bigint PRIMARY KEY,
    up_since bigint NOT NULL,
    seen_at bigint NOT NULL,
    skew bigint NOT NULL,
    standby bigint NOT NULL,
    stopped bigint NOT NULL,
    name text NOT NULL,
    version text NOT NULL
);

CREATE TABLE requests (
    job_id bigint NOT NULL,
    request text COLLATE "C" NOT NULL,
    made_at bigint NOT NULL,
    executions text NOT NULL,
    PRIMARY KEY (job_id, request)
);
CREATE INDEX requests_by_age ON requests (made_at);

CREATE TABLE tokens (
    name text COLLATE "C" PRIMARY KEY,
    hash text COLLATE "C" NOT NULL UNIQUE,
    token text NOT NULL
);

CREATE TABLE audit (
    made_at bigint NOT NULL,
    id bigint NOT NULL,
    grp bigint,
    job bigint,
    entry text NOT NULL,
    PRIMARY KEY (made_at, id)
);
CREATE INDEX audit_by_group ON audit (grp, made_at, id);
CREATE INDEX audit_by_job ON audit (job, made_at, id);

CREATE TABLE alerts (
    id bigint PRIMARY KEY,
    alert text NOT NULL
);

-- `address` is a job and a target.
CREATE TABLE mailboxes (
    address text COLLATE "C" PRIMARY KEY,
    due_at bigint NOT NULL,
    mailbox text NOT NULL
);
CREATE INDEX mailboxes_due ON mailboxes (due_at);
