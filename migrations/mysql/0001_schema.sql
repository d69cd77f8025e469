-- The tables of PostgreSQL's migrations, which say what the columns mean, and a few that stand in for what MySQL lacks.
-- Names and keys are bytes, so that they compare and sort as they do there. `due_grp` and `ready_grp` take the place of
-- partial indexes. Every statement must be safe to repeat, and only a statement's last line may end with a semicolon.

-- Each transaction that writes takes a block of ids by inserting a row.
CREATE TABLE IF NOT EXISTS id_blocks (
    id bigint AUTO_INCREMENT NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

-- For locking what has no row of its own.
CREATE TABLE IF NOT EXISTS named_locks (
    name varbinary(1604) NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS jobs (
    id bigint NOT NULL,
    started bigint NOT NULL,
    orphaned bigint NOT NULL,
    in_line bigint NOT NULL,
    queued bigint NOT NULL,
    triggers bigint NOT NULL,
    spent bigint NOT NULL,
    failing bigint NOT NULL,
    failed_at bigint,
    failed_trigger bigint,
    succeeded_at bigint,
    fence bigint NOT NULL,
    hold_due_at bigint,
    hold_id bigint,
    hold_since bigint,
    hold_until bigint,
    kept bigint NOT NULL,
    prune_at bigint NOT NULL,
    pruned_through bigint,
    state longtext NOT NULL DEFAULT ('null'),
    PRIMARY KEY (id),
    KEY jobs_to_prune (prune_at),
    KEY jobs_failing (failing)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS job_definitions (
    id bigint NOT NULL,
    deleted_at bigint,
    `key` varbinary(1604) NOT NULL,
    application varbinary(804),
    gated bigint NOT NULL,
    pool bigint,
    pause_ends_at bigint,
    pause_copy longtext,
    definition longtext NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY job_definitions_key (`key`),
    KEY jobs_by_key (deleted_at, `key`),
    KEY jobs_by_application (application),
    KEY jobs_by_pause_end (pause_ends_at),
    KEY jobs_by_pool (pool)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS triggers (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    grp bigint NOT NULL,
    due_at bigint,
    `rank` bigint NOT NULL,
    cursor_at bigint NOT NULL,
    next_slot bigint,
    last_slot bigint,
    awaits bigint,
    notes longtext,
    problem longtext,
    due_grp bigint AS (CASE WHEN due_at IS NOT NULL THEN grp END) STORED,
    PRIMARY KEY (id),
    KEY triggers_due (due_at, `rank`),
    KEY triggers_due_by_group (due_grp, due_at, `rank`),
    KEY triggers_with_problems (problem(1))
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS trigger_definitions (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    deleted_at bigint,
    owned bigint NOT NULL,
    `key` varbinary(1604) NOT NULL,
    job_group varbinary(804),
    calendar varbinary(804),
    gated bigint NOT NULL,
    pause_ends_at bigint,
    pause_copy longtext,
    definition longtext NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY trigger_definitions_key (`key`),
    KEY triggers_by_key (deleted_at, `key`),
    KEY triggers_by_job (job_id, deleted_at, `key`),
    KEY triggers_by_job_group (job_group, `key`),
    KEY triggers_by_calendar (calendar, `key`),
    KEY triggers_by_pause_end (pause_ends_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS executions (
    id bigint NOT NULL,
    due_at bigint NOT NULL,
    job_id bigint NOT NULL,
    trigger_id bigint,
    grp bigint NOT NULL,
    queue bigint NOT NULL,
    `rank` bigint NOT NULL,
    ready_at bigint,
    worker_id bigint,
    suspended bigint NOT NULL,
    watched bigint NOT NULL,
    seat bigint,
    problem longtext,
    record longtext NOT NULL,
    start longtext,
    stage bigint,
    parent_id bigint,
    shard bigint,
    alarm_at bigint,
    pool bigint,
    occasion bigint,
    run_key varbinary(804),
    owed_at bigint,
    ready_grp bigint AS (CASE WHEN ready_at IS NOT NULL THEN grp END) STORED,
    PRIMARY KEY (id),
    KEY executions_in_line (job_id, seat, due_at, `rank`),
    KEY executions_ready_by_group (ready_grp, queue, ready_at),
    KEY executions_watched (watched, due_at),
    KEY executions_by_worker (worker_id),
    KEY executions_with_problems (problem(1)),
    KEY executions_with_alarms (alarm_at),
    KEY executions_by_pool (pool, ready_at),
    KEY executions_by_occasion (job_id, occasion),
    KEY executions_by_run_key (job_id, run_key)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

-- One for each execution that has a seat, so that no two have the same.
CREATE TABLE IF NOT EXISTS seats (
    job_id bigint NOT NULL,
    seat bigint NOT NULL,
    PRIMARY KEY (job_id, seat)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS history (
    due_at bigint NOT NULL,
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    trigger_id bigint,
    grp bigint NOT NULL,
    scheduled bigint NOT NULL,
    finished_at bigint NOT NULL,
    status varbinary(32) NOT NULL,
    occasion bigint,
    run_key varbinary(804),
    record longtext NOT NULL,
    PRIMARY KEY (due_at, id),
    KEY history_by_job (job_id, due_at, id),
    KEY history_by_group (grp, due_at, id),
    KEY history_by_trouble (status, due_at, id),
    KEY history_of_repeats (job_id, scheduled, due_at),
    KEY history_by_occasion (job_id, occasion)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS skips (
    trigger_id bigint NOT NULL,
    first_slot bigint NOT NULL,
    last_slot bigint NOT NULL,
    job_id bigint NOT NULL,
    detail longtext NOT NULL,
    PRIMARY KEY (trigger_id, first_slot),
    KEY skips_by_job (job_id, last_slot),
    KEY skips_by_time (last_slot)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS logs (
    execution_id bigint NOT NULL,
    fence bigint NOT NULL,
    place bigint NOT NULL,
    chunk longtext NOT NULL,
    PRIMARY KEY (execution_id, fence, place)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS group_pauses (
    prefix varbinary(804) NOT NULL,
    paused bigint NOT NULL,
    pause_ends_at bigint,
    pauses longtext NOT NULL,
    PRIMARY KEY (prefix),
    KEY groups_by_pause_end (pause_ends_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS calendars (
    name varbinary(804) NOT NULL,
    changed_at bigint NOT NULL,
    definition longtext NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS sweeps (
    id bigint NOT NULL,
    subject longtext NOT NULL,
    after_key longblob NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS later_sweeps (
    id bigint NOT NULL,
    subject longtext NOT NULL,
    after_key longblob NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS workers (
    id bigint NOT NULL,
    stream bigint NOT NULL,
    epoch bigint NOT NULL,
    lease bigint NOT NULL,
    expires_at bigint NOT NULL,
    offered_since bigint NOT NULL,
    lease_hash varbinary(255) NOT NULL,
    name longblob NOT NULL,
    node longtext NOT NULL,
    offer longtext NOT NULL,
    PRIMARY KEY (id),
    KEY workers_by_stream (stream),
    UNIQUE KEY workers_by_lease (lease_hash)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

-- One for each worker. Starting an attempt shares its lock, which a renewal of the lease does not need.
CREATE TABLE IF NOT EXISTS streams (
    stream bigint NOT NULL,
    PRIMARY KEY (stream)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS past_offers (
    worker_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    offer longtext,
    PRIMARY KEY (worker_id, since),
    KEY past_offers_by_age (until)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS declarations (
    worker_id bigint NOT NULL,
    application varbinary(804) NOT NULL,
    digest bigint NOT NULL,
    appeared_at bigint NOT NULL,
    scope longtext,
    declaration longtext NOT NULL,
    PRIMARY KEY (worker_id, application)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS nodes (
    id bigint NOT NULL,
    up_since bigint NOT NULL,
    seen_at bigint NOT NULL,
    skew bigint NOT NULL,
    standby bigint NOT NULL,
    stopped bigint NOT NULL,
    stalled bigint NOT NULL,
    name longblob NOT NULL,
    version longtext NOT NULL,
    features longtext,
    tz_release longtext,
    PRIMARY KEY (id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS requests (
    job_id bigint NOT NULL,
    request varbinary(1604) NOT NULL,
    made_at bigint NOT NULL,
    executions longtext NOT NULL,
    PRIMARY KEY (job_id, request),
    KEY requests_by_age (made_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS tokens (
    name varbinary(804) NOT NULL,
    hash varbinary(255) NOT NULL,
    token longtext NOT NULL,
    PRIMARY KEY (name),
    UNIQUE KEY tokens_by_hash (hash)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS former_secrets (
    hash varbinary(255) NOT NULL,
    token_hash varbinary(255) NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hash),
    KEY former_secrets_by_token (token_hash)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS sign_ons (
    hash varbinary(255) NOT NULL,
    name longblob NOT NULL,
    expires_at bigint NOT NULL,
    token longtext NOT NULL,
    PRIMARY KEY (hash)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

-- `entry` is bytes, since `length` counts those and `substr` must agree with it.
CREATE TABLE IF NOT EXISTS audit (
    made_at bigint NOT NULL,
    id bigint NOT NULL,
    grp bigint,
    job bigint,
    entry longblob NOT NULL,
    PRIMARY KEY (made_at, id),
    KEY audit_by_group (grp, made_at, id),
    KEY audit_by_job (job, made_at, id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS alerts (
    id bigint NOT NULL,
    alert longtext NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS mailboxes (
    address varbinary(3072) NOT NULL,
    due_at bigint NOT NULL,
    mailbox longtext NOT NULL,
    PRIMARY KEY (address),
    KEY mailboxes_due (due_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS set_aside (
    id bigint NOT NULL,
    kind longtext NOT NULL,
    subject longtext NOT NULL,
    reason longtext NOT NULL,
    since bigint NOT NULL,
    retry_at bigint,
    original longtext,
    PRIMARY KEY (id),
    KEY set_aside_to_retry (retry_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS links (
    upstream_id bigint NOT NULL,
    trigger_id bigint NOT NULL,
    job_id bigint NOT NULL,
    takes_slots bigint NOT NULL,
    PRIMARY KEY (upstream_id, trigger_id),
    KEY links_by_follower (job_id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS agenda (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    grp bigint NOT NULL,
    due_at bigint NOT NULL,
    of_later_runs bigint NOT NULL,
    tries bigint NOT NULL,
    item longtext NOT NULL,
    problem longtext,
    due_grp bigint AS (grp) STORED,
    PRIMARY KEY (id),
    KEY agenda_due (due_at),
    KEY agenda_by_group (due_grp, due_at),
    KEY agenda_of_later_runs (job_id, of_later_runs, due_at),
    KEY agenda_with_problems (problem(1))
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS deadlines (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    trigger_id bigint NOT NULL,
    slot bigint NOT NULL,
    due_at bigint NOT NULL,
    PRIMARY KEY (id),
    KEY deadlines_due (due_at)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS pools (
    id bigint NOT NULL,
    name varbinary(804) NOT NULL,
    definition longtext NOT NULL,
    starts longtext NOT NULL DEFAULT ('[]'),
    PRIMARY KEY (id),
    UNIQUE KEY pools_by_name (name)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS shards (
    id bigint NOT NULL,
    parent_id bigint NOT NULL,
    due_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    status varbinary(32) NOT NULL,
    record longtext NOT NULL,
    PRIMARY KEY (id),
    KEY shards_by_parent (parent_id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS shard_states (
    job_id bigint NOT NULL,
    shard bigint NOT NULL,
    since bigint NOT NULL,
    state longtext NOT NULL,
    PRIMARY KEY (job_id, shard)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS later_runs (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    due_at bigint NOT NULL,
    cancelled_at bigint,
    run_key varbinary(804),
    record longtext NOT NULL,
    PRIMARY KEY (id),
    KEY later_runs_by_time (job_id, due_at, id),
    KEY later_runs_by_key (job_id, run_key)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS revisions (
    job_id bigint NOT NULL,
    place bigint NOT NULL,
    since bigint NOT NULL,
    number bigint NOT NULL,
    made_at bigint NOT NULL,
    summary longtext NOT NULL,
    replaced longtext NOT NULL,
    PRIMARY KEY (job_id, place)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARSET = utf8mb4, COLLATE = utf8mb4_bin;
