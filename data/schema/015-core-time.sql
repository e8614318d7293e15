-- What aafl has cost a campaign, in seconds of one core, summed over its runs.
ALTER TABLE aafl.campaigns
    ADD fuzzer_seconds double precision NOT NULL DEFAULT 0, -- of the fuzzers that aafl started on the real target
    ADD aafl_seconds   double precision NOT NULL DEFAULT 0, -- of all other work
    ADD taken_seconds  double precision NOT NULL DEFAULT 0, -- the part of that for which a fuzzer was paused
    -- afl-fuzz tells its edges late, so the samples do not show when they last rose.
    ADD last_edge_at   timestamptz;
