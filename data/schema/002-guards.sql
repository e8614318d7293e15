-- Guards, the inputs that were repaired for them, and the cores of a campaign. docs/guards.md describes the rules.

CREATE TYPE aafl.guard_state AS ENUM ('open', 'closed', 'obsolete');

CREATE TABLE aafl.guards (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id   bigint NOT NULL REFERENCES aafl.campaigns ON DELETE CASCADE,
    key           text NOT NULL,
    record        jsonb NOT NULL,
    state         aafl.guard_state NOT NULL DEFAULT 'open',
    reason        text NOT NULL,             -- why it is in this state
    closed_for_good boolean NOT NULL DEFAULT false, -- else the next run opens it again
    repaired      bigint NOT NULL DEFAULT 0, -- inputs that failed it and were made to pass
    refused       bigint NOT NULL DEFAULT 0, -- inputs that could not be
    false_crashes bigint NOT NULL DEFAULT 0, -- crashes that ended with their repair
    found_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (campaign_id, key)
);

-- A solution without a blocker was found behind guards.
ALTER TABLE aafl.solutions
    ALTER blocker_key DROP NOT NULL,
    ADD guard_key text,
    ADD FOREIGN KEY (campaign_id, guard_key) REFERENCES aafl.guards (campaign_id, key);

CREATE INDEX solutions_behind_guards ON aafl.solutions (campaign_id, guard_key) WHERE edges_gained > 0;

ALTER TABLE aafl.campaigns
    ADD solver_seats        integer NOT NULL DEFAULT 0, -- how many blockers its own solver may work at once
    ADD inputs_repaired     bigint NOT NULL DEFAULT 0,
    ADD finds_dropped       bigint NOT NULL DEFAULT 0,
    ADD crashes_confirmed   bigint NOT NULL DEFAULT 0,
    ADD crashes_unconfirmed bigint NOT NULL DEFAULT 0,
    ADD accept_marker       text,
    ADD accepted_at         timestamptz;
