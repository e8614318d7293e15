-- A solver stores a solution without a number, and so waits for no other solver. The campaign numbers what has arrived.
ALTER TABLE aafl.solutions DROP CONSTRAINT solutions_pkey;
ALTER TABLE aafl.solutions
    ALTER number DROP NOT NULL,
    ADD UNIQUE (campaign_id, number),
    ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY;

-- Until then, a solution is shown under the number that it is about to get.
CREATE OR REPLACE VIEW aafl.solution_status AS
    SELECT campaign_id AS campaign,
        coalesce(number, (SELECT next_number FROM aafl.campaigns WHERE id = s.campaign_id)
                         + (SELECT count(*) FROM aafl.solutions
                            WHERE campaign_id = s.campaign_id AND number IS NULL AND id < s.id)) AS number,
        input_hash AS hash, blocker_key AS blocker, method, replay,
        guard_key AS guard, state, state = 'imported' AS imported, edges_gained, found_at, delivered_at, settled_at,
        coalesce((SELECT record FROM aafl.blockers WHERE campaign_id = s.campaign_id AND key = s.blocker_key),
                 (SELECT record FROM aafl.guards WHERE campaign_id = s.campaign_id AND key = s.guard_key)) AS record
    FROM aafl.solutions s;
