-- The crashes and hangs that solvers meet, on their way to the campaign's folder of findings. The campaign removes each
-- row once it has saved the input there.
CREATE TABLE aafl.failed_runs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    content     bytea NOT NULL,
    note        jsonb NOT NULL -- what ran it, and how it ended
);

CREATE INDEX failed_runs_by_campaign ON aafl.failed_runs (campaign_id, id);
