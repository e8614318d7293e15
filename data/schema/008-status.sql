-- What `aafl status` shows, as views and functions. docs/database.md describes them.
--
-- Each function is one SELECT that returns a table, so that PostgreSQL inlines it and plans with its arguments.

-- For how many seconds a campaign had run at a moment, leaving out its pauses.
CREATE FUNCTION aafl.seconds_run(campaign bigint, created timestamptz, moment timestamptz)
RETURNS TABLE (seconds numeric) LANGUAGE sql STABLE AS $$
    SELECT round(extract(epoch FROM moment - created - coalesce(sum(least(until, moment) - since), '0'))::numeric, 1)
    FROM aafl.pauses WHERE campaign_id = campaign AND since < moment
$$;

CREATE VIEW aafl.blocker_counts AS
    SELECT campaign_id, state, severity, count(*) FROM aafl.blockers GROUP BY 1, 2, 3;

CREATE VIEW aafl.solution_counts AS
    SELECT campaign_id, state, count(*), sum(edges_gained) AS gained FROM aafl.solutions GROUP BY 1, 2;

CREATE VIEW aafl.harvest_counts AS
    SELECT campaign_id, count(*) AS verified, count(template) AS committed FROM aafl.verified_solves GROUP BY 1;

-- An active blocker whose solver or campaign has gone is shown as waiting, since nobody may be left to record that.
CREATE VIEW aafl.blocker_status AS
    SELECT id, campaign_id AS campaign, key, record, severity, score, forced, attempts, state AS stored_state,
        CASE WHEN abandoned THEN 'waiting' ELSE state END AS state,
        CASE WHEN abandoned THEN 'its attempt was interrupted' ELSE reason END AS reason,
        queued_at, finished_at, CASE WHEN state = 'failed' THEN retry_at END AS retry_at
    FROM (SELECT *, state = 'active'
              AND (lease_until < now() OR campaign_id NOT IN (SELECT id FROM aafl.live_campaigns)) AS abandoned
          FROM aafl.blockers) b;

CREATE VIEW aafl.guard_status AS
    SELECT campaign_id AS campaign, key, record, state, reason, repaired AS inputs_repaired, refused AS inputs_refused,
        false_crashes, found_at,
        (SELECT coalesce(sum(edges_gained), 0) FROM aafl.solutions
         WHERE campaign_id = g.campaign_id AND guard_key = g.key AND edges_gained > 0) AS edges_gained
    FROM aafl.guards g;

CREATE VIEW aafl.solution_status AS
    SELECT campaign_id AS campaign, number, input_hash AS hash, blocker_key AS blocker, method, replay,
        guard_key AS guard, state, state = 'imported' AS imported, edges_gained, found_at, delivered_at, settled_at,
        coalesce((SELECT record FROM aafl.blockers WHERE campaign_id = s.campaign_id AND key = s.blocker_key),
                 (SELECT record FROM aafl.guards WHERE campaign_id = s.campaign_id AND key = s.guard_key)) AS record
    FROM aafl.solutions s;

-- The status of the campaigns with that id (0 for any) and name (null for any). It lists at most so many blockers of
-- each state, and solutions. Every list is read from an index up to its limit, so only counting grows with size.
CREATE FUNCTION aafl.status(wanted_id bigint, wanted_name text, most_rows integer)
RETURNS TABLE (status json) LANGUAGE sql STABLE AS $$
    WITH c AS (
        SELECT *, id IN (SELECT id FROM aafl.live_campaigns) AS live FROM aafl.campaigns
        WHERE (wanted_id = 0 OR id = wanted_id) AND (wanted_name IS NULL OR name = wanted_name)),

    -- Rows are counted for all campaigns at once: if one holds most rows, the planner would scan them all for each.
    blocker_count AS MATERIALIZED (
        SELECT * FROM aafl.blocker_counts WHERE campaign_id = ANY (ARRAY(SELECT id FROM c))),
    solution_count AS MATERIALIZED (
        SELECT * FROM aafl.solution_counts WHERE campaign_id = ANY (ARRAY(SELECT id FROM c))),
    harvest_count AS MATERIALIZED (
        SELECT * FROM aafl.harvest_counts WHERE campaign_id = ANY (ARRAY(SELECT id FROM c))),

    campaign AS (
        SELECT c.id, uuid, name, host, output, target->'argv' AS target, build, stall_reason,
            CASE WHEN ended_at IS NOT NULL THEN 'stopped' WHEN NOT live THEN 'lost'
                 WHEN stall_reason IS NOT NULL THEN 'stalled' ELSE 'running' END AS state,
            started_at, heartbeat_at, ended_at, round(extract(epoch FROM latest - started_at)) AS run_seconds,
            edges, total_edges, execs, execs_per_second, cycles, corpus, crashes, hangs,
            total AS stalls_detected, total - waiting - active AS stalls_processed, injected AS payloads_injected,
            waiting + abandoned AS queue_size, active - abandoned AS active_stalls,
            solved AS stalls_solved, failed AS stalls_failed, imported AS payloads_imported, gained AS edges_gained,
            harvest, coalesce(verified, 0) AS harvest_verified, coalesce(committed, 0) AS harvest_committed,
            coalesce(react_turns_total, 0) AS react_turns_total, coalesce(llm_calls_total, 0) AS llm_calls_total,
            to_jsonb(spend) - '{account_id, campaign_id, arena_id}'::text[] AS model,
            inputs_repaired, finds_dropped, crashes_confirmed, crashes_unconfirmed, accept_marker, accepted_at,
            greatest((SELECT seconds FROM aafl.seconds_run(c.id, c.created_at, latest)), 0) AS seconds, blocker_counts,
            CASE WHEN live THEN activity ELSE '{}' END AS activity,
            (SELECT coalesce(json_agg(t ORDER BY time), '[]') FROM (
                 SELECT taken_at AS time, (SELECT seconds FROM aafl.seconds_run(c.id, c.created_at, taken_at)),
                     edges, execs, corpus, crashes
                 FROM aafl.samples WHERE campaign_id = c.id AND most_rows > 0) t) AS timeline
        FROM c LEFT JOIN aafl.model_spend spend ON spend.campaign_id = c.id
            LEFT JOIN harvest_count ON harvest_count.campaign_id = c.id,
        coalesce(ended_at, CASE WHEN live THEN now() ELSE heartbeat_at END) AS latest,
        LATERAL (SELECT coalesce(sum(count), 0) AS total,
                     coalesce(sum(count) FILTER (WHERE state = 'waiting'), 0) AS waiting,
                     coalesce(sum(count) FILTER (WHERE state = 'active'), 0) AS active,
                     coalesce(sum(count) FILTER (WHERE state = 'solved'), 0) AS solved,
                     coalesce(sum(count) FILTER (WHERE state = 'failed'), 0) AS failed,
                     coalesce(json_agg(kind ORDER BY severity, state), '[]') AS blocker_counts
                 FROM (SELECT state, severity, count FROM blocker_count WHERE campaign_id = c.id) kind) blockers,
        LATERAL (SELECT count(*) AS abandoned FROM aafl.blocker_status
                 WHERE campaign = c.id AND stored_state = 'active' AND state = 'waiting') lost,
        LATERAL (SELECT coalesce(sum(count) FILTER (WHERE state <> 'pending'), 0) AS injected,
                     coalesce(sum(count) FILTER (WHERE state = 'imported'), 0) AS imported,
                     coalesce(sum(gained), 0) AS gained
                 FROM solution_count WHERE campaign_id = c.id) solutions),

    blocker AS (
        SELECT b.* FROM c, unnest(enum_range(NULL::aafl.blocker_state)) AS listed (state), LATERAL (
            SELECT campaign, key, record, severity, score, forced, attempts, state, reason, queued_at, finished_at,
                retry_at
            FROM aafl.blocker_status WHERE campaign = c.id AND stored_state = listed.state
            ORDER BY forced DESC, severity, score DESC, id LIMIT most_rows) b),

    guard AS (SELECT g.* FROM c JOIN aafl.guard_status g ON g.campaign = c.id WHERE most_rows > 0),

    solution AS (
        SELECT s.* FROM c, LATERAL (
            SELECT * FROM aafl.solution_status WHERE campaign = c.id ORDER BY number DESC LIMIT most_rows) s)

    SELECT row_to_json(totals) FROM (
        SELECT coalesce(sum(stalls_detected), 0) AS stalls_detected,
            coalesce(sum(stalls_processed), 0) AS stalls_processed,
            coalesce(sum(payloads_injected), 0) AS payloads_injected,
            coalesce(sum(queue_size), 0) AS queue_size,
            coalesce(sum(active_stalls), 0) AS active_stalls,
            coalesce(sum(stalls_solved), 0) AS stalls_solved,
            coalesce(sum(stalls_failed), 0) AS stalls_failed,
            coalesce(sum(payloads_imported), 0) AS payloads_imported,
            coalesce(sum(edges_gained), 0) AS edges_gained,
            coalesce(sum(harvest_verified), 0) AS harvest_verified,
            coalesce(sum(harvest_committed), 0) AS harvest_committed,
            coalesce(sum(react_turns_total), 0) AS react_turns_total,
            coalesce(sum(llm_calls_total), 0) AS llm_calls_total,
            coalesce(sum((model->>'cost_usd')::float8), 0) AS llm_cost_usd,
            coalesce(json_agg(campaign ORDER BY id), '[]') AS campaigns,
            (SELECT coalesce(json_agg(b ORDER BY b.campaign, state, forced DESC, severity, score DESC, key), '[]')
             FROM blocker b) AS blockers,
            (SELECT coalesce(json_agg(g ORDER BY g.campaign, state, found_at, key), '[]') FROM guard g) AS guards,
            (SELECT coalesce(json_agg(s ORDER BY s.campaign, number), '[]') FROM solution s) AS solutions
        FROM campaign) totals
$$;
