CREATE TABLE work (
    stage TEXT NOT NULL,
    "key" TEXT NOT NULL,
    due BIGINT NOT NULL,
    since BIGINT NOT NULL,
    changed BOOLEAN NOT NULL,
    lease BIGINT DEFAULT '0' NOT NULL,
    leased_until BIGINT DEFAULT '0' NOT NULL,
    leased_since BIGINT DEFAULT '3865470566400000000' NOT NULL,
    attempts INTEGER DEFAULT '0' NOT NULL,
    CONSTRAINT work_key PRIMARY KEY (stage, "key")
)
 WITHOUT ROWID;

CREATE INDEX work_by_stage_due ON work (stage, due);

CREATE TABLE texts (
    pk INTEGER NOT NULL,
    body BLOB NOT NULL,
    CONSTRAINT texts_key PRIMARY KEY (pk)
);

CREATE TABLE text_keys (
    scope BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    text BIGINT NOT NULL,
    CONSTRAINT text_keys_key PRIMARY KEY (scope, digest, text)
)
 WITHOUT ROWID;

CREATE TABLE segments (
    pk INTEGER NOT NULL,
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    dimension TEXT NOT NULL,
    value TEXT NOT NULL,
    first_time BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    CONSTRAINT segments_key PRIMARY KEY (pk),
    CONSTRAINT segments_unique_project_environment_dimension_value UNIQUE (project, environment, dimension, value)
);

CREATE TABLE traces (
    pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    scope BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    part_keys BLOB NOT NULL,
    has_root BOOLEAN NOT NULL,
    arrived BIGINT NOT NULL,
    expired BOOLEAN NOT NULL,
    CONSTRAINT traces_unique_id_project UNIQUE (id, project)
);

CREATE INDEX traces_by_scope ON traces (scope);

CREATE INDEX traces_by_arrived ON traces (arrived) WHERE expired = 0;

CREATE TABLE members (
    segment BIGINT NOT NULL,
    time BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    CONSTRAINT members_key PRIMARY KEY (segment, time, turn)
)
 WITHOUT ROWID;

CREATE TABLE alerts (
    id TEXT NOT NULL,
    stream BIGINT NOT NULL,
    kind TEXT NOT NULL,
    measure TEXT NOT NULL,
    series BIGINT,
    since BIGINT NOT NULL,
    fired_at BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    baseline DOUBLE,
    observed DOUBLE,
    n BIGINT NOT NULL,
    segment TEXT NOT NULL,
    suspects TEXT NOT NULL,
    deployed TEXT NOT NULL,
    examples TEXT NOT NULL,
    resolved_at BIGINT,
    resolution TEXT,
    acknowledged_at BIGINT,
    silenced_until BIGINT,
    accepted_at BIGINT,
    note TEXT,
    CONSTRAINT alerts_key PRIMARY KEY (id)
);

CREATE INDEX alerts_by_stream_measure ON alerts (stream, measure);

CREATE TABLE checkpoints (
    stream BIGINT NOT NULL,
    measure TEXT NOT NULL,
    time BIGINT NOT NULL,
    position BIGINT NOT NULL,
    settings TEXT NOT NULL,
    state BLOB NOT NULL,
    CONSTRAINT checkpoints_key PRIMARY KEY (stream, measure, time)
);

CREATE TABLE changes (
    time BIGINT NOT NULL,
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    name TEXT NOT NULL,
    CONSTRAINT changes_key PRIMARY KEY (time, project, environment, name)
)
 WITHOUT ROWID;

CREATE TABLE counters (
    name TEXT NOT NULL,
    total BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    last_detail TEXT,
    CONSTRAINT counters_key PRIMARY KEY (name)
)
 WITHOUT ROWID;

CREATE TABLE feedback (
    about TEXT NOT NULL,
    about_id TEXT NOT NULL,
    project TEXT NOT NULL,
    "key" TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    comment TEXT,
    time BIGINT NOT NULL,
    dated BOOLEAN NOT NULL,
    CONSTRAINT feedback_key PRIMARY KEY (about, about_id, project, "key")
);

CREATE TABLE lookups (
    hash BLOB NOT NULL,
    project TEXT NOT NULL,
    about TEXT NOT NULL,
    about_id TEXT NOT NULL,
    CONSTRAINT lookups_key PRIMARY KEY (hash, project, about, about_id)
)
 WITHOUT ROWID;

CREATE TABLE tombstones (
    hash TEXT NOT NULL,
    until BIGINT NOT NULL,
    CONSTRAINT tombstones_key PRIMARY KEY (hash)
)
 WITHOUT ROWID;

CREATE TABLE series (
    pk INTEGER NOT NULL,
    judge TEXT NOT NULL,
    version TEXT NOT NULL,
    sampled BOOLEAN NOT NULL,
    definition TEXT NOT NULL,
    CONSTRAINT series_key PRIMARY KEY (pk),
    CONSTRAINT series_unique_judge_version UNIQUE (judge, version)
);

CREATE TABLE notices (
    pk INTEGER NOT NULL,
    channel TEXT NOT NULL,
    event TEXT NOT NULL,
    alert TEXT,
    time BIGINT NOT NULL,
    refusals BIGINT DEFAULT '0' NOT NULL,
    done_at BIGINT,
    error TEXT,
    CONSTRAINT notices_key PRIMARY KEY (pk)
);

CREATE INDEX notices_by_channel_done_at ON notices (channel, done_at);

CREATE INDEX notices_by_alert ON notices (alert);

CREATE TABLE stable_prompts (
    fingerprint TEXT NOT NULL,
    CONSTRAINT stable_prompts_key PRIMARY KEY (fingerprint)
)
 WITHOUT ROWID;

CREATE TABLE rollups (
    stream BIGINT NOT NULL,
    hour BIGINT NOT NULL,
    body BLOB NOT NULL,
    CONSTRAINT rollups_key PRIMARY KEY (stream, hour)
);

CREATE TABLE panels (
    pk INTEGER NOT NULL,
    series TEXT NOT NULL,
    CONSTRAINT panels_key PRIMARY KEY (pk)
);

CREATE TABLE spending (
    hour BIGINT NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    calls DOUBLE NOT NULL,
    unpriced_calls DOUBLE NOT NULL,
    input_tokens DOUBLE NOT NULL,
    output_tokens DOUBLE NOT NULL,
    cost_usd DOUBLE NOT NULL,
    CONSTRAINT spending_key PRIMARY KEY (hour, purpose, model)
)
 WITHOUT ROWID;

CREATE TABLE state (
    name TEXT NOT NULL,
    value TEXT,
    CONSTRAINT state_key PRIMARY KEY (name)
)
 WITHOUT ROWID;

CREATE TABLE parts (
    trace BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    body BLOB NOT NULL,
    CONSTRAINT parts_key PRIMARY KEY (trace, revision),
    CONSTRAINT parts_to_traces FOREIGN KEY(trace) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE TABLE turns (
    pk INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    stream BIGINT NOT NULL,
    time BIGINT NOT NULL,
    session_id TEXT,
    user_id TEXT,
    segments TEXT NOT NULL,
    probability DOUBLE,
    unflagged_probability DOUBLE,
    panel INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cost_usd DOUBLE,
    latency_ms DOUBLE,
    CONSTRAINT turns_key PRIMARY KEY (pk),
    CONSTRAINT turns_to_traces FOREIGN KEY(pk) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE INDEX turns_by_session_id_time ON turns (session_id, time);

CREATE INDEX turns_by_user_id ON turns (user_id);

CREATE INDEX turns_by_time_stream ON turns (time, stream);

CREATE TABLE labels (
    turn INTEGER NOT NULL,
    judge TEXT NOT NULL,
    label TEXT NOT NULL,
    time BIGINT NOT NULL,
    random BOOLEAN NOT NULL,
    probability DOUBLE,
    category TEXT,
    "by" TEXT,
    note TEXT,
    replaced TEXT,
    CONSTRAINT labels_key PRIMARY KEY (turn, judge),
    CONSTRAINT labels_to_traces FOREIGN KEY(turn) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE TABLE bodies (
    turn INTEGER NOT NULL,
    body BLOB NOT NULL,
    CONSTRAINT bodies_key PRIMARY KEY (turn),
    CONSTRAINT bodies_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE verdicts (
    turn INTEGER NOT NULL,
    series BIGINT NOT NULL,
    status SMALLINT NOT NULL,
    stock_reason SMALLINT NOT NULL,
    CONSTRAINT verdicts_key PRIMARY KEY (turn, series),
    CONSTRAINT verdicts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE INDEX verdicts_by_series_status ON verdicts (series, status) WHERE status >= 2;

CREATE TABLE label_verdicts (
    turn INTEGER NOT NULL,
    series BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    CONSTRAINT label_verdicts_key PRIMARY KEY (turn, series),
    CONSTRAINT label_verdicts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE signals (
    turn INTEGER NOT NULL,
    name TEXT NOT NULL,
    evidence TEXT NOT NULL,
    CONSTRAINT signals_key PRIMARY KEY (turn, name),
    CONSTRAINT signals_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE INDEX signals_by_name ON signals (name);

CREATE TABLE rephrase_opinions (
    turn INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    following BIGINT NOT NULL,
    following_revision INTEGER NOT NULL,
    is_rephrase BOOLEAN NOT NULL,
    CONSTRAINT rephrase_opinions_key PRIMARY KEY (turn),
    CONSTRAINT rephrase_opinions_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE case_reviews (
    turn INTEGER NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    time BIGINT NOT NULL,
    "by" TEXT,
    "case" TEXT NOT NULL,
    CONSTRAINT case_reviews_key PRIMARY KEY (turn),
    CONSTRAINT case_reviews_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX case_reviews_by_id ON case_reviews (id);

CREATE TABLE outcomes (
    turn INTEGER NOT NULL,
    name TEXT NOT NULL,
    value DOUBLE NOT NULL,
    CONSTRAINT outcomes_key PRIMARY KEY (turn, name),
    CONSTRAINT outcomes_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE TABLE new_prompts (
    turn INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    CONSTRAINT new_prompts_key PRIMARY KEY (turn),
    CONSTRAINT new_prompts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX new_prompts_by_fingerprint ON new_prompts (fingerprint);

CREATE TABLE replies (
    turn INTEGER NOT NULL,
    digest BLOB NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    CONSTRAINT replies_key PRIMARY KEY (turn, digest),
    CONSTRAINT replies_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE INDEX replies_by_digest ON replies (digest);

CREATE TABLE strikes (
    turn INTEGER NOT NULL,
    series BIGINT NOT NULL,
    count INTEGER NOT NULL,
    answered BIGINT NOT NULL,
    CONSTRAINT strikes_key PRIMARY KEY (turn, series),
    CONSTRAINT strikes_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE TABLE session_tags (
    turn INTEGER NOT NULL,
    is_own BOOLEAN NOT NULL,
    tags TEXT NOT NULL,
    CONSTRAINT session_tags_key PRIMARY KEY (turn),
    CONSTRAINT session_tags_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE reasons (
    turn BIGINT NOT NULL,
    series BIGINT NOT NULL,
    reason TEXT NOT NULL,
    CONSTRAINT reasons_key PRIMARY KEY (turn, series),
    CONSTRAINT reasons_to_verdicts FOREIGN KEY(turn, series) REFERENCES verdicts (turn, series) ON DELETE CASCADE
)
 WITHOUT ROWID;

CREATE VIRTUAL TABLE search USING fts5(words, content='', detail=none, columnsize=0);
