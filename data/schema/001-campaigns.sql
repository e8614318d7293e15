-- Campaigns, their blockers and their solutions. docs/database.md describes the rules.
-- A released file is never edited: a change is a new file with the next number.

CREATE TYPE aafl.severity AS ENUM ('critical', 'high', 'medium', 'low');
CREATE TYPE aafl.blocker_state AS ENUM ('active', 'waiting', 'failed', 'solved', 'taken', 'obsolete');
CREATE TYPE aafl.solution_state AS ENUM ('pending', 'delivered', 'imported', 'rejected');

CREATE TABLE aafl.campaigns (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid          text NOT NULL UNIQUE,       -- also in OUT/.aafl/id, so OUT may move
    name          text NOT NULL,
    host          text NOT NULL,
    output        text NOT NULL,
    target        jsonb NOT NULL,
    program       text NOT NULL,
    program_hash  text NOT NULL,
    modules       jsonb NOT NULL DEFAULT '[]', -- path and hash of everything the program loads
    build         integer NOT NULL DEFAULT 1,  -- rises when one of those changes
    next_number   bigint NOT NULL DEFAULT 0,   -- of the next solution
    stall_reason  text,                        -- null unless stalled
    edges         bigint NOT NULL DEFAULT 0,
    total_edges   bigint NOT NULL DEFAULT 0,
    execs         bigint NOT NULL DEFAULT 0,
    execs_per_second double precision NOT NULL DEFAULT 0,
    cycles        bigint NOT NULL DEFAULT 0,
    corpus        bigint NOT NULL DEFAULT 0,
    crashes       bigint NOT NULL DEFAULT 0,
    hangs         bigint NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now(),
    started_at    timestamptz NOT NULL DEFAULT now(),
    heartbeat_at  timestamptz NOT NULL DEFAULT now(),
    ended_at      timestamptz
);

-- A server that was started only to read an old campaign must not take it for running.
CREATE VIEW aafl.live_campaigns AS
    SELECT id FROM aafl.campaigns
    WHERE ended_at IS NULL AND heartbeat_at > greatest(now() - interval '30 seconds', pg_postmaster_start_time());

CREATE TABLE aafl.samples (
    campaign_id bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    taken_at    timestamptz NOT NULL DEFAULT now(),
    edges       bigint NOT NULL,
    execs       bigint NOT NULL,
    corpus      bigint NOT NULL,
    crashes     bigint NOT NULL,
    PRIMARY KEY (campaign_id, taken_at)
);

CREATE TABLE aafl.inputs (
    hash       text PRIMARY KEY, -- SHA-256, in hex
    content    bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE SEQUENCE aafl.lease_tokens;

CREATE TABLE aafl.blockers (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id  bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    key          text NOT NULL,
    record       jsonb NOT NULL,
    severity     aafl.severity NOT NULL,
    score        double precision NOT NULL,
    input_hash   text NOT NULL REFERENCES aafl.inputs,
    state        aafl.blocker_state NOT NULL,
    reason       text NOT NULL,   -- why it is in this state
    last_failure text,
    forced       boolean NOT NULL DEFAULT false,
    attempts     integer NOT NULL DEFAULT 0,
    backoff      interval GENERATED ALWAYS AS
                     (make_interval(secs => least(2 * 4 ^ (least(attempts, 8) - 1), 3600))) STORED,
    retry_at     timestamptz,
    lease_owner  text,
    lease_token  bigint,          -- fences a solver whose lease ran out
    lease_until  timestamptz,
    queued_at    timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz,
    UNIQUE (campaign_id, key)
) WITH (autovacuum_vacuum_scale_factor = 0.02);

-- With retry_at in it, retries that are not due are passed over without reading their rows.
CREATE INDEX blockers_in_order
    ON aafl.blockers (campaign_id, state, forced DESC, severity, score DESC, id, retry_at);
CREATE INDEX blockers_to_retry ON aafl.blockers (campaign_id, retry_at) WHERE state = 'failed';
CREATE INDEX blockers_leased ON aafl.blockers (lease_until) WHERE state = 'active';

CREATE TABLE aafl.solutions (
    campaign_id  bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    number       bigint NOT NULL, -- its id in the peer directory
    build        integer NOT NULL,
    input_hash   text NOT NULL REFERENCES aafl.inputs,
    blocker_key  text NOT NULL,
    method       text NOT NULL,
    replay       boolean NOT NULL DEFAULT false, -- found for an earlier build
    state        aafl.solution_state NOT NULL DEFAULT 'pending',
    edges_gained integer,
    found_at     timestamptz NOT NULL DEFAULT now(),
    delivered_at timestamptz,
    settled_at   timestamptz,     -- when it was imported or rejected
    PRIMARY KEY (campaign_id, number),
    UNIQUE (campaign_id, build, input_hash),
    FOREIGN KEY (campaign_id, blocker_key) REFERENCES aafl.blockers (campaign_id, key)
);

CREATE INDEX solutions_unsettled ON aafl.solutions (campaign_id, number) WHERE state IN ('pending', 'delivered');
