-- A solver stores a solution without a number, and so waits for no other solver. The campaign numbers what has arrived.
ALTER TABLE aafl.solutions DROP CONSTRAINT solutions_pkey;
ALTER TABLE aafl.solutions
    ALTER number DROP NOT NULL,
    ADD UNIQUE (campaign_id, number),
    ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY;
