-- Questions to a model about uncovered code. The campaign writes them and tries the answers; a solver, which has the key,
-- asks them. docs/models.md describes the rules.
CREATE TABLE aafl.questions (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    build       integer NOT NULL,
    kind        text NOT NULL CHECK (kind IN ('branch', 'function', 'format')),
    subject     text NOT NULL,
    functions   jsonb NOT NULL DEFAULT '[]',
    state       text NOT NULL CHECK (state IN ('waiting', 'answered', 'judged')),
    material    jsonb,                      -- the source and input that it shows; erased once it is judged
    answer      jsonb,                      -- inputs and tokens; likewise
    claims      integer NOT NULL DEFAULT 0,
    lease_token bigint,
    lease_until timestamptz,
    edges       integer NOT NULL DEFAULT 0,
    outcome     text,                       -- what the next question on this subject tells of it
    judged_at   timestamptz
);

CREATE INDEX questions_of_campaign ON aafl.questions (campaign_id, state);
CREATE INDEX solutions_of_model ON aafl.solutions (campaign_id) WHERE method = 'model';

-- In a stall, one failed attempt is enough for a blocker to go to the model.
DROP INDEX aafl.blockers_to_consult;
CREATE INDEX blockers_to_consult ON aafl.blockers (campaign_id, unanswered, consultations, severity, score DESC, id)
    WHERE state = 'failed' AND attempts > consultations AND severity < 'low';

-- `calls` are those that the model worked on. `fruitless` counts the questions since the kind last gained an edge.
CREATE VIEW aafl.model_yield AS
    SELECT a.id AS account_id, a.campaign_id, kind, calls, cost_usd, edges_gained,
           edges_gained::float8 / nullif(calls, 0) AS edges_per_call, edges_gained / nullif(cost_usd, 0) AS edges_per_usd,
           fruitless, last_call_at
    FROM aafl.model_accounts a, unnest('{branch, function, format}'::text[]) AS kind,
    LATERAL (SELECT coalesce(sum(edges), 0) AS edges_gained, max(at) FILTER (WHERE edges IS DISTINCT FROM 0) AS gained_at
             FROM (SELECT edges, judged_at FROM aafl.questions q WHERE q.campaign_id = a.campaign_id AND q.kind = kind.kind
                   UNION ALL
                   SELECT edges_gained, found_at FROM aafl.solutions s
                   WHERE s.campaign_id = a.campaign_id AND method = 'model' AND NOT replay AND kind.kind = 'branch')
                  AS gain (edges, at)) gains,
    LATERAL (SELECT count(*) FILTER (WHERE heard) AS calls, sum(cost_usd) AS cost_usd,
                    count(DISTINCT subject) FILTER (WHERE heard AND started_at > coalesce(gained_at, '-infinity')) AS fruitless,
                    max(ended_at) FILTER (WHERE heard) AS last_call_at
             FROM aafl.model_calls c,
                  LATERAL (SELECT outcome IN ('answered', 'refused', 'truncated', 'empty', 'oversized')
                                  OR output_tokens > 0 AS heard) h
             WHERE c.account_id = a.id
                 AND kind.kind = CASE WHEN purpose IN ('solve', 'repair') THEN 'branch' ELSE purpose END) spend
    WHERE a.campaign_id IS NOT NULL AND cost_usd IS NOT NULL;

CREATE OR REPLACE VIEW aafl.model_spend AS
    SELECT a.id AS account_id, campaign_id, arena_id, forbidden, ceiling_usd, committed_usd AS cost_usd,
           react_turns AS react_turns_total, calls.*,
           (SELECT coalesce(jsonb_object_agg(kind, to_jsonb(y) - '{account_id, campaign_id, kind}'::text[]), '{}')
            FROM aafl.model_yield y WHERE y.account_id = a.id) AS kinds
    FROM aafl.model_accounts a, LATERAL (
        SELECT coalesce(sum(calls), 0) AS llm_calls_total, coalesce(sum(input_tokens), 0) AS input_tokens,
               coalesce(sum(output_tokens), 0) AS output_tokens,
               coalesce(jsonb_object_agg(outcome, calls), '{}') AS outcomes
        FROM (SELECT outcome, count(*) AS calls, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
              FROM aafl.model_calls WHERE account_id = a.id GROUP BY outcome) by_outcome) calls;

-- A solver may answer a question, but not word one.
CREATE FUNCTION aafl.grant_questions(solver regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT SELECT ON aafl.questions, aafl.model_yield TO %s', solver);
    EXECUTE format('GRANT INSERT (campaign_id, build, kind, subject, state, answer),'
                   ' UPDATE (state, answer, claims, lease_token, lease_until) ON aafl.questions TO %s', solver);
END $$;

CREATE OR REPLACE FUNCTION aafl.grant_solver(solver regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA aafl TO %s', solver);
    EXECUTE format('GRANT INSERT ON aafl.inputs, aafl.solutions, aafl.failed_runs TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE ON aafl.blockers, aafl.model_calls, aafl.work_counts TO %s', solver);
    EXECUTE format('GRANT UPDATE (committed_usd, react_turns) ON aafl.model_accounts TO %s', solver);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON aafl.templates, aafl.tag_sets, aafl.solvers TO %s', solver);
    PERFORM aafl.grant_questions(solver);
END $$;

SELECT aafl.grant_questions(grantee::regrole) FROM pg_class, aclexplode(relacl)
WHERE pg_class.oid = 'aafl.solutions'::regclass AND privilege_type = 'INSERT' AND grantee <> 0;
