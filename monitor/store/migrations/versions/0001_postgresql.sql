CREATE TABLE work (
    stage TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    due BIGINT NOT NULL,
    since BIGINT NOT NULL,
    changed BOOLEAN NOT NULL,
    lease BIGINT DEFAULT '0' NOT NULL,
    leased_until BIGINT DEFAULT '0' NOT NULL,
    leased_since BIGINT DEFAULT '3865470566400000000' NOT NULL,
    attempts INTEGER DEFAULT '0' NOT NULL,
    CONSTRAINT work_key PRIMARY KEY (stage, key)
);

CREATE INDEX work_by_stage_due ON work (stage, due);

CREATE TABLE texts (
    pk BIGSERIAL NOT NULL,
    body BYTEA NOT NULL,
    CONSTRAINT texts_key PRIMARY KEY (pk)
);

CREATE TABLE text_keys (
    scope BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    text BIGINT NOT NULL,
    CONSTRAINT text_keys_key PRIMARY KEY (scope, digest, text)
);

CREATE TABLE segments (
    pk BIGSERIAL NOT NULL,
    project TEXT COLLATE "C" NOT NULL,
    environment TEXT COLLATE "C" NOT NULL,
    dimension TEXT COLLATE "C" NOT NULL,
    value TEXT COLLATE "C" NOT NULL,
    first_time BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    CONSTRAINT segments_key PRIMARY KEY (pk),
    CONSTRAINT segments_unique_project_environment_dimension_value UNIQUE (project, environment, dimension, value)
);

CREATE TABLE traces (
    pk BIGSERIAL NOT NULL,
    project TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    scope BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    part_keys BYTEA NOT NULL,
    has_root BOOLEAN NOT NULL,
    arrived BIGINT NOT NULL,
    expired BOOLEAN NOT NULL,
    CONSTRAINT traces_key PRIMARY KEY (pk),
    CONSTRAINT traces_unique_id_project UNIQUE (id, project)
);

CREATE INDEX traces_by_scope ON traces (scope);

CREATE INDEX traces_by_arrived ON traces (arrived) WHERE NOT expired;

CREATE TABLE members (
    segment BIGINT NOT NULL,
    time BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    CONSTRAINT members_key PRIMARY KEY (segment, time, turn)
);

CREATE TABLE alerts (
    id TEXT COLLATE "C" NOT NULL,
    stream BIGINT NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    measure TEXT COLLATE "C" NOT NULL,
    series BIGINT,
    since BIGINT NOT NULL,
    fired_at BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    baseline DOUBLE PRECISION,
    observed DOUBLE PRECISION,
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
    measure TEXT COLLATE "C" NOT NULL,
    time BIGINT NOT NULL,
    position BIGINT NOT NULL,
    settings TEXT COLLATE "C" NOT NULL,
    state BYTEA NOT NULL,
    CONSTRAINT checkpoints_key PRIMARY KEY (stream, measure, time)
);

CREATE TABLE changes (
    time BIGINT NOT NULL,
    project TEXT COLLATE "C" NOT NULL,
    environment TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    CONSTRAINT changes_key PRIMARY KEY (time, project, environment, name)
);

CREATE TABLE counters (
    name TEXT COLLATE "C" NOT NULL,
    total BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    last_detail TEXT,
    CONSTRAINT counters_key PRIMARY KEY (name)
);

CREATE TABLE feedback (
    about TEXT COLLATE "C" NOT NULL,
    about_id TEXT COLLATE "C" NOT NULL,
    project TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    comment TEXT,
    time BIGINT NOT NULL,
    dated BOOLEAN NOT NULL,
    CONSTRAINT feedback_key PRIMARY KEY (about, about_id, project, key)
);

CREATE TABLE lookups (
    hash BYTEA NOT NULL,
    project TEXT COLLATE "C" NOT NULL,
    about TEXT COLLATE "C" NOT NULL,
    about_id TEXT COLLATE "C" NOT NULL,
    CONSTRAINT lookups_key PRIMARY KEY (hash, project, about, about_id)
);

CREATE TABLE tombstones (
    hash TEXT COLLATE "C" NOT NULL,
    until BIGINT NOT NULL,
    CONSTRAINT tombstones_key PRIMARY KEY (hash)
);

CREATE TABLE series (
    pk BIGSERIAL NOT NULL,
    judge TEXT COLLATE "C" NOT NULL,
    version TEXT COLLATE "C" NOT NULL,
    sampled BOOLEAN NOT NULL,
    definition TEXT NOT NULL,
    CONSTRAINT series_key PRIMARY KEY (pk),
    CONSTRAINT series_unique_judge_version UNIQUE (judge, version)
);

CREATE TABLE notices (
    pk BIGSERIAL NOT NULL,
    channel TEXT COLLATE "C" NOT NULL,
    event TEXT COLLATE "C" NOT NULL,
    alert TEXT COLLATE "C",
    time BIGINT NOT NULL,
    refusals BIGINT DEFAULT '0' NOT NULL,
    done_at BIGINT,
    error TEXT,
    CONSTRAINT notices_key PRIMARY KEY (pk)
);

CREATE INDEX notices_by_channel_done_at ON notices (channel, done_at);

CREATE INDEX notices_by_alert ON notices (alert);

CREATE TABLE stable_prompts (
    fingerprint TEXT COLLATE "C" NOT NULL,
    CONSTRAINT stable_prompts_key PRIMARY KEY (fingerprint)
);

CREATE TABLE rollups (
    stream BIGINT NOT NULL,
    hour BIGINT NOT NULL,
    body BYTEA NOT NULL,
    CONSTRAINT rollups_key PRIMARY KEY (stream, hour)
);

CREATE TABLE panels (
    pk BIGSERIAL NOT NULL,
    series TEXT NOT NULL,
    CONSTRAINT panels_key PRIMARY KEY (pk)
);

CREATE TABLE spending (
    hour BIGINT NOT NULL,
    purpose TEXT COLLATE "C" NOT NULL,
    model TEXT COLLATE "C" NOT NULL,
    calls DOUBLE PRECISION NOT NULL,
    unpriced_calls DOUBLE PRECISION NOT NULL,
    input_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL,
    CONSTRAINT spending_key PRIMARY KEY (hour, purpose, model)
);

CREATE TABLE state (
    name TEXT COLLATE "C" NOT NULL,
    value TEXT,
    CONSTRAINT state_key PRIMARY KEY (name)
);

CREATE TABLE parts (
    trace BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    body BYTEA NOT NULL,
    CONSTRAINT parts_key PRIMARY KEY (trace, revision),
    CONSTRAINT parts_to_traces FOREIGN KEY(trace) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE TABLE turns (
    pk BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    stream BIGINT NOT NULL,
    time BIGINT NOT NULL,
    session_id TEXT COLLATE "C",
    user_id TEXT COLLATE "C",
    segments TEXT NOT NULL,
    probability DOUBLE PRECISION,
    unflagged_probability DOUBLE PRECISION,
    panel INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cost_usd DOUBLE PRECISION,
    latency_ms DOUBLE PRECISION,
    CONSTRAINT turns_key PRIMARY KEY (pk),
    CONSTRAINT turns_to_traces FOREIGN KEY(pk) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE INDEX turns_by_session_id_time ON turns (session_id, time);

CREATE INDEX turns_by_user_id ON turns (user_id);

CREATE INDEX turns_by_time_stream ON turns (time, stream);

CREATE TABLE labels (
    turn BIGINT NOT NULL,
    judge TEXT COLLATE "C" NOT NULL,
    label TEXT NOT NULL,
    time BIGINT NOT NULL,
    random BOOLEAN NOT NULL,
    probability DOUBLE PRECISION,
    category TEXT,
    by TEXT,
    note TEXT,
    replaced TEXT,
    CONSTRAINT labels_key PRIMARY KEY (turn, judge),
    CONSTRAINT labels_to_traces FOREIGN KEY(turn) REFERENCES traces (pk) ON DELETE CASCADE
);

CREATE TABLE bodies (
    turn BIGINT NOT NULL,
    body BYTEA NOT NULL,
    CONSTRAINT bodies_key PRIMARY KEY (turn),
    CONSTRAINT bodies_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE verdicts (
    turn BIGINT NOT NULL,
    series BIGINT NOT NULL,
    status SMALLINT NOT NULL,
    stock_reason SMALLINT NOT NULL,
    CONSTRAINT verdicts_key PRIMARY KEY (turn, series),
    CONSTRAINT verdicts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX verdicts_by_series_status ON verdicts (series, status) WHERE status >= 2;

CREATE TABLE label_verdicts (
    turn BIGINT NOT NULL,
    series BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    CONSTRAINT label_verdicts_key PRIMARY KEY (turn, series),
    CONSTRAINT label_verdicts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE signals (
    turn BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    evidence TEXT NOT NULL,
    CONSTRAINT signals_key PRIMARY KEY (turn, name),
    CONSTRAINT signals_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX signals_by_name ON signals (name);

CREATE TABLE rephrase_opinions (
    turn BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    following BIGINT NOT NULL,
    following_revision INTEGER NOT NULL,
    is_rephrase BOOLEAN NOT NULL,
    CONSTRAINT rephrase_opinions_key PRIMARY KEY (turn),
    CONSTRAINT rephrase_opinions_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE case_reviews (
    turn BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    state TEXT NOT NULL,
    time BIGINT NOT NULL,
    by TEXT,
    "case" TEXT NOT NULL,
    CONSTRAINT case_reviews_key PRIMARY KEY (turn),
    CONSTRAINT case_reviews_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX case_reviews_by_id ON case_reviews (id);

CREATE TABLE outcomes (
    turn BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    CONSTRAINT outcomes_key PRIMARY KEY (turn, name),
    CONSTRAINT outcomes_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE new_prompts (
    turn BIGINT NOT NULL,
    fingerprint TEXT COLLATE "C" NOT NULL,
    CONSTRAINT new_prompts_key PRIMARY KEY (turn),
    CONSTRAINT new_prompts_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX new_prompts_by_fingerprint ON new_prompts (fingerprint);

CREATE TABLE replies (
    turn BIGINT NOT NULL,
    digest BYTEA NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    CONSTRAINT replies_key PRIMARY KEY (turn, digest),
    CONSTRAINT replies_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE INDEX replies_by_digest ON replies (digest);

CREATE TABLE strikes (
    turn BIGINT NOT NULL,
    series BIGINT NOT NULL,
    count INTEGER NOT NULL,
    answered BIGINT NOT NULL,
    CONSTRAINT strikes_key PRIMARY KEY (turn, series),
    CONSTRAINT strikes_to_turns FOREIGN KEY(turn) REFERENCES turns (pk) ON DELETE CASCADE
);

CREATE TABLE session_tags (
    turn BIGINT NOT NULL,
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
);

CREATE TABLE search (turn bigint PRIMARY KEY REFERENCES turns ON DELETE CASCADE, words tsvector NOT NULL);

CREATE INDEX search_by_words ON search USING gin (words);
