-- What the views read. docs/views.md describes them.

ALTER TABLE aafl.campaigns ADD activity jsonb NOT NULL DEFAULT '{}'; -- the cores that each kind of work holds
ALTER TABLE aafl.arenas ADD activity jsonb NOT NULL DEFAULT '{}';    -- {seconds, jobs}, as of its heartbeat

CREATE VIEW aafl.live_arenas AS
    SELECT id FROM aafl.arenas
    WHERE ended_at IS NULL AND heartbeat_at > greatest(now() - interval '30 seconds', pg_postmaster_start_time());

-- The times between a campaign's runs, which a plot leaves out.
CREATE TABLE aafl.pauses (
    campaign_id bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    since       timestamptz NOT NULL,
    until       timestamptz NOT NULL
);

CREATE INDEX pauses_of_campaigns ON aafl.pauses (campaign_id);

-- Each aafl-solverd says here that it is alive.
CREATE TABLE aafl.solvers (
    owner   text PRIMARY KEY, -- as in its leases
    host    text NOT NULL,
    jobs    integer NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);

-- Which of the target's functions no input of the queue enters.
CREATE TABLE aafl.censuses (
    campaign_id bigint PRIMARY KEY REFERENCES aafl.campaigns ON DELETE CASCADE,
    record      jsonb NOT NULL
);

-- Of the campaigns so far, only the last pause can be told: it began after the last sample of the run before.
INSERT INTO aafl.pauses
    SELECT id, coalesce((SELECT max(taken_at) FROM aafl.samples WHERE campaign_id = c.id AND taken_at < c.started_at),
                        created_at), started_at
    FROM aafl.campaigns c WHERE started_at > created_at;
