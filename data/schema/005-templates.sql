-- The template memory, and the harvest that fills it. docs/templates.md describes the rules.

-- What two sets share, over what either has. Each is a JSON array, or a record with one under "tags".
CREATE FUNCTION aafl.jaccard_similarity(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT coalesce(count(*) FILTER (WHERE sides = 2) / nullif(count(*), 0)::double precision, 0)
    FROM (SELECT count(DISTINCT side) AS sides
          FROM (VALUES (1, a), (2, b)) AS given (side, record),
               jsonb_array_elements(CASE jsonb_typeof(record) WHEN 'object' THEN record->'tags' ELSE record END)
          GROUP BY value) AS members
$$;

-- A set of tags as a number, with the bits of src/common/records/blocker_tags.h.
CREATE FUNCTION aafl.tag_bits(tags jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT coalesce(bit_or(1 << (number - 1)::integer), 0)
    FROM unnest(ARRAY['constant_equality', 'range', 'multi_way_branch', 'bit_mask', 'bit_field', 'bitwise_loop',
                      'counted_loop', 'input_dependent_loop', 'linear', 'modular', 'overflow', 'table_lookup',
                      'chained_load', 'length_gate', 'callee_dependency', 'nested_condition'])
         WITH ORDINALITY AS known (name, number)
    WHERE tags ? name
$$;

-- Of 16 bits; bit_count() needs PostgreSQL 14. The product spreads a byte's bits over hexadecimal digits, and the
-- remainder sums those.
CREATE FUNCTION aafl.count_bits(bits integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ((bits & 255) * 35185445863425 & 76861433640456465) % 15
         + ((bits >> 8) * 35185445863425 & 76861433640456465) % 15
$$;

CREATE TABLE aafl.templates (
    record       jsonb NOT NULL CHECK (num_nulls(record->>'method', record->>'origin') = 0),
    name         text COLLATE "C" GENERATED ALWAYS AS (record->>'name') STORED PRIMARY KEY,
    tag_bits     integer NOT NULL GENERATED ALWAYS AS (aafl.tag_bits(record->'tags')) STORED,
    edges_gained integer NOT NULL GENERATED ALWAYS AS (coalesce((record->>'edges_gained')::integer, 0)) STORED,
    stored_at    timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX templates_by_tags ON aafl.templates (tag_bits, edges_gained DESC, name);
CREATE INDEX templates_that_start ON aafl.templates (name) WHERE record->>'origin' = 'starter';

-- Every set of tags that a template has had. However many templates there are, retrieval compares only these.
CREATE TABLE aafl.tag_sets (
    bits integer PRIMARY KEY,
    size integer NOT NULL GENERATED ALWAYS AS (aafl.count_bits(bits)) STORED
);

CREATE FUNCTION aafl.note_tag_set() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO aafl.tag_sets (bits) VALUES (NEW.tag_bits) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;

CREATE TRIGGER note_tag_set AFTER INSERT OR UPDATE ON aafl.templates
    FOR EACH ROW EXECUTE FUNCTION aafl.note_tag_set();

-- Gives what jaccard_similarity() over the whole table would. With sizes a and b, and n tags shared, that is
-- n / (a + b - n), which rises with n / (a + b): so the sets are ordered by this, with one count of bits each.
CREATE FUNCTION aafl.similar_templates(tags jsonb, threshold double precision, most integer)
RETURNS TABLE (record jsonb, similarity double precision) LANGUAGE plpgsql STABLE AS $$
DECLARE
    wanted integer := aafl.tag_bits(tags);
    wanted_size double precision := greatest(aafl.count_bits(wanted), 1);
BEGIN
    RETURN QUERY
    SELECT best.record, aafl.jaccard_similarity(best.record, tags)
    FROM (SELECT t.*
          FROM (SELECT bits, aafl.count_bits(bits & wanted) / (size + wanted_size) AS nearness
                FROM aafl.tag_sets WHERE bits & wanted <> 0 OR threshold <= 0
                ORDER BY nearness DESC OFFSET 0) AS sets,
               LATERAL (SELECT * FROM aafl.templates WHERE tag_bits = sets.bits
                        ORDER BY edges_gained DESC, name LIMIT most) AS t
          ORDER BY sets.nearness DESC LIMIT most) AS best
    WHERE aafl.jaccard_similarity(best.record, tags) >= threshold
    ORDER BY 2 DESC, best.edges_gained DESC, best.name;
END
$$;

ALTER TABLE aafl.campaigns ADD harvest boolean NOT NULL DEFAULT false;

ALTER TABLE aafl.solutions
    ADD example  text, -- the SMT-LIB or input that solved it
    ADD template text; -- the name that it was committed under

-- Splices, variants and by-products answer no condition, and a replay was counted for an earlier build.
CREATE VIEW aafl.verified_solves AS
    SELECT campaign_id, number, blocker_key, method, example, edges_gained, template FROM aafl.solutions
    WHERE edges_gained > 0 AND blocker_key IS NOT NULL AND NOT replay
          AND method NOT IN ('splice', 'variant', 'by-product');

CREATE INDEX solutions_that_gained ON aafl.solutions (campaign_id, number)
    WHERE edges_gained > 0 AND blocker_key IS NOT NULL;
