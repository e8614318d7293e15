-- What a solver on another host needs, and what pruning needs. docs/fleet.md describes the rules.

CREATE TABLE aafl.files (
    hash     text PRIMARY KEY, -- SHA-256, in hex
    complete boolean NOT NULL DEFAULT false, -- every chunk is there
    used_at  timestamptz NOT NULL DEFAULT now() -- when a campaign was last seen to name it
);

CREATE TABLE aafl.file_chunks (
    hash    text NOT NULL REFERENCES aafl.files ON DELETE CASCADE,
    number  integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (hash, number)
);

CREATE TABLE aafl.manifests (
    campaign_id bigint PRIMARY KEY REFERENCES aafl.campaigns ON DELETE CASCADE,
    digest      text NOT NULL,
    manifest    jsonb NOT NULL,                 -- the files, links and directories that its target needs
    complete    boolean NOT NULL DEFAULT false  -- every one of those files is
);

-- A blocker that was closed long ago keeps its record, but not its input.
ALTER TABLE aafl.blockers
    ALTER input_hash DROP NOT NULL,
    ADD CHECK (input_hash IS NOT NULL OR state IN ('solved', 'taken', 'obsolete'));

CREATE INDEX blockers_by_input ON aafl.blockers (input_hash);
CREATE INDEX solutions_by_input ON aafl.solutions (input_hash);
-- Or deleting a campaign scans its solutions once for each blocker.
CREATE INDEX solutions_by_blocker ON aafl.solutions (campaign_id, blocker_key);

-- Lets a role solve, but not decide what any solver runs. Call it again after an upgrade of aafl.
CREATE FUNCTION aafl.grant_solver(solver regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT UPDATE (next_number) ON aafl.campaigns TO %s', solver);
    EXECUTE format('GRANT INSERT ON aafl.inputs, aafl.solutions TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE ON aafl.blockers, aafl.model_calls TO %s', solver);
    EXECUTE format('GRANT UPDATE (committed_usd, react_turns) ON aafl.model_accounts TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON aafl.templates, aafl.tag_sets, aafl.solvers TO %s', solver);
END $$;
