-- Where the input reaches something that aafl cannot follow, as of the latest survey.
ALTER TABLE aafl.campaigns ADD blind_spots jsonb NOT NULL DEFAULT '[]';
