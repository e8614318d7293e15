-- What models were asked, and what that cost. docs/models.md describes the rules.

CREATE TABLE aafl.model_accounts (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id   bigint UNIQUE REFERENCES aafl.campaigns ON DELETE CASCADE,
    arena_id      bigint UNIQUE REFERENCES aafl.arenas ON DELETE CASCADE,
    forbidden     boolean NOT NULL,                    -- by `model: off`
    ceiling_usd   double precision,
    committed_usd double precision NOT NULL DEFAULT 0, -- spent, or set aside for calls in flight
    react_turns   bigint NOT NULL DEFAULT 0,
    CHECK (num_nonnulls(campaign_id, arena_id) = 1)
);

CREATE TABLE aafl.model_calls (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id    bigint NOT NULL REFERENCES aafl.model_accounts ON DELETE CASCADE,
    purpose       text NOT NULL,
    subject       text NOT NULL,             -- a blocker's key, or a harness's name
    provider      text NOT NULL,
    model         text NOT NULL,
    host          text NOT NULL,
    outcome       text NOT NULL DEFAULT 'unsettled', -- in flight, or its process died
    detail        text,
    input_tokens  bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    cost_usd      double precision NOT NULL, -- while it is unsettled, the most that it can be
    started_at    timestamptz NOT NULL DEFAULT now(),
    ended_at      timestamptz
);

CREATE INDEX model_calls_of_account ON aafl.model_calls (account_id, subject);

CREATE VIEW aafl.model_spend AS
    SELECT a.id AS account_id, campaign_id, arena_id, forbidden, ceiling_usd, committed_usd AS cost_usd,
           react_turns AS react_turns_total, calls.*
    FROM aafl.model_accounts a, LATERAL (
        SELECT coalesce(sum(calls), 0) AS llm_calls_total, coalesce(sum(input_tokens), 0) AS input_tokens,
               coalesce(sum(output_tokens), 0) AS output_tokens,
               coalesce(jsonb_object_agg(outcome, calls), '{}') AS outcomes
        FROM (SELECT outcome, count(*) AS calls, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
              FROM aafl.model_calls WHERE account_id = a.id GROUP BY outcome) by_outcome) calls;

ALTER TABLE aafl.blockers
    ADD consultations integer NOT NULL DEFAULT 0, -- how often it went to a model
    ADD unanswered    integer NOT NULL DEFAULT 0; -- those that did not count. The question may be the cause, so others go first

CREATE INDEX blockers_to_consult ON aafl.blockers (campaign_id, unanswered, consultations, severity, score DESC, id)
    WHERE state = 'failed' AND attempts >= 2 * (consultations + 1) AND severity < 'low';
