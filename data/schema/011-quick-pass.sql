-- The quick pass finds its solutions without a queued blocker. One that took no branch it was made for has none.
ALTER TABLE aafl.solutions ADD quick boolean NOT NULL DEFAULT false;

-- What each solving method and each tactic has cost and brought.
CREATE TABLE aafl.work_counts (
    campaign_id bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    kind        text NOT NULL CHECK (kind IN ('methods', 'tactics')),
    name        text NOT NULL,
    tries       bigint NOT NULL,
    wins        bigint NOT NULL,
    edges       bigint NOT NULL,
    seconds     double precision NOT NULL,
    PRIMARY KEY (campaign_id, kind, name)
);

-- Lets a role solve, but not decide what any solver runs. Call it again after an upgrade of aafl.
CREATE OR REPLACE FUNCTION aafl.grant_solver(solver regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT UPDATE (next_number) ON aafl.campaigns TO %s', solver);
    EXECUTE format('GRANT INSERT ON aafl.inputs, aafl.solutions, aafl.failed_runs TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE ON aafl.blockers, aafl.model_calls, aafl.work_counts TO %s', solver);
    EXECUTE format('GRANT UPDATE (committed_usd, react_turns) ON aafl.model_accounts TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON aafl.templates, aafl.tag_sets, aafl.solvers TO %s', solver);
END $$;

-- A solver whose role was granted before this counts its work too.
DO $$
DECLARE
    solver regrole;
BEGIN
    FOR solver IN SELECT grantee::regrole FROM pg_class, aclexplode(relacl)
                  WHERE pg_class.oid = 'aafl.solutions'::regclass AND privilege_type = 'INSERT' AND grantee <> 0 LOOP
        EXECUTE format('GRANT SELECT, INSERT, UPDATE ON aafl.work_counts TO %s', solver);
    END LOOP;
END $$;
