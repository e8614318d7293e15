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
