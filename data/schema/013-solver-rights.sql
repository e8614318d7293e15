-- Lets a role solve, but not decide what any solver runs. Call it again after an upgrade of aafl.
CREATE OR REPLACE FUNCTION aafl.grant_solver(solver regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT INSERT ON aafl.inputs, aafl.solutions, aafl.failed_runs TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE ON aafl.blockers, aafl.model_calls, aafl.work_counts TO %s', solver);
    EXECUTE format('GRANT UPDATE (committed_usd, react_turns) ON aafl.model_accounts TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON aafl.templates, aafl.tag_sets, aafl.solvers TO %s', solver);
END $$;

-- A solver whose role was granted before this must not lose its crashes or its counts, and no longer numbers solutions.
DO $$
DECLARE
    solver regrole;
BEGIN
    FOR solver IN SELECT grantee::regrole FROM pg_class, aclexplode(relacl)
                  WHERE pg_class.oid = 'aafl.solutions'::regclass AND privilege_type = 'INSERT' AND grantee <> 0 LOOP
        EXECUTE format('GRANT INSERT ON aafl.failed_runs TO %s', solver);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE ON aafl.work_counts TO %s', solver);
        EXECUTE format('REVOKE UPDATE (next_number) ON aafl.campaigns FROM %s', solver);
    END LOOP;
END $$;
