-- Runs of arenas, their harnesses and their findings. docs/harnesses.md describes the records.

CREATE TABLE aafl.arenas (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid         text NOT NULL UNIQUE, -- also in the run's directory
    project      text NOT NULL,
    run          text NOT NULL,
    host         text NOT NULL,
    directory    text NOT NULL,
    state        jsonb NOT NULL DEFAULT '{}', -- its builds, what was learnt about them, and the timeline
    created_at   timestamptz NOT NULL DEFAULT now(),
    heartbeat_at timestamptz NOT NULL DEFAULT now(),
    ended_at     timestamptz
);

CREATE TABLE aafl.harnesses (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id bigint NOT NULL REFERENCES aafl.arenas ON DELETE CASCADE,
    name     text NOT NULL,
    record   jsonb NOT NULL,
    state    text GENERATED ALWAYS AS (record->>'state') STORED
             CHECK (state IN ('queued', 'admitted', 'rejected', 'pruned', 'skipped')),
    UNIQUE (arena_id, name)
);

CREATE TABLE aafl.findings (
    arena_id bigint NOT NULL REFERENCES aafl.arenas ON DELETE CASCADE,
    key      text NOT NULL,
    record   jsonb NOT NULL,
    found_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (arena_id, key)
);
