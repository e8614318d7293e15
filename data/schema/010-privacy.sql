-- What stays with the campaign that it belongs to. docs/security.md describes the rules.

-- The only host, or command, that may be sent the code; null if no model was asked for.
ALTER TABLE aafl.model_accounts ADD recipient text;

-- Its own RETENTION_TIME, which no other campaign's shortens; null until it has run.
ALTER TABLE aafl.campaigns ADD retention_seconds double precision;

-- Earlier versions stored the user's whole environment. A campaign stores its target anew whenever it starts.
UPDATE aafl.campaigns SET target = jsonb_set(target, '{env}', (
    SELECT coalesce(jsonb_agg(variable ORDER BY number), '[]')
    FROM jsonb_array_elements_text(target->'env') WITH ORDINALITY AS stored (variable, number)
    WHERE variable ~ ('^(AFL_\w+|(A|HWA|L|M|T|UB)SAN_(OPTIONS|SYMBOLIZER_PATH)|GLIBC_TUNABLES|'
                      'LD_(LIBRARY_PATH|PRELOAD|AUDIT|BIND_(NOW|NOT|LAZY)|DYNAMIC_WEAK|HWCAP_MASK|'
                      'ORIGIN_PATH|ASSUME_KERNEL)|'
                      'QEMU_(LD_PREFIX|CPU|SET_ENV|UNSET_ENV|STACK_SIZE|GUEST_BASE|RESERVED_VA|UNAME))=')))
WHERE jsonb_typeof(target->'env') = 'array';

-- The old rows are still in the server's files, and no transaction can erase those. This asks src/db/erasure.c to.
DO $$
BEGIN
    IF EXISTS (SELECT FROM aafl.campaigns) THEN
        CREATE TABLE aafl.pending_erasure ();
    END IF;
END $$;
