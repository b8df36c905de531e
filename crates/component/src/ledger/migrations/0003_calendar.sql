CREATE SEQUENCE pa24.event_clock;

-- One event, or a whole series.
CREATE TABLE pa24.event (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uid text NOT NULL,
    origin text NOT NULL CHECK (origin IN ('own', 'feishu', 'file')),
    details jsonb NOT NULL,
    title text GENERATED ALWAYS AS (details->>'title') STORED,
    -- Of the first occurrence. A day is its midnight in UTC.
    starts_at timestamptz NOT NULL,
    ends_at timestamptz NOT NULL CHECK (ends_at >= starts_at),
    repeat jsonb,
    -- Only its exceptions are known.
    partial boolean NOT NULL,
    cancelled boolean NOT NULL,
    -- No occurrence but an exception ends later. Null if the series has no end.
    over_at timestamptz,
    -- A digest of what a file last said of it.
    imported text,
    -- That copy's SEQUENCE and LAST-MODIFIED.
    sequence integer NOT NULL DEFAULT 0,
    modified timestamptz,
    -- When we last changed it, here or in Feishu, on event_clock.
    touched bigint NOT NULL DEFAULT 0
);
-- A hash, because a UID has no longest length.
CREATE UNIQUE INDEX event_by_uid ON pa24.event (md5(uid));
CREATE INDEX event_during ON pa24.event USING gist (tstzrange(starts_at, over_at, '[]')) WHERE NOT cancelled;

-- An occurrence that was excluded, added or changed.
CREATE TABLE pa24.event_exception (
    event bigint NOT NULL REFERENCES pa24.event,
    original_at timestamptz NOT NULL,
    original jsonb NOT NULL,
    change jsonb NOT NULL,
    -- Null if it was excluded.
    starts_at timestamptz,
    ends_at timestamptz CHECK (ends_at >= starts_at),
    PRIMARY KEY (event, original_at)
);
CREATE INDEX event_exception_during ON pa24.event_exception USING gist (tstzrange(starts_at, ends_at, '[]'))
    WHERE starts_at IS NOT NULL;
CREATE INDEX event_exception_by_original ON pa24.event_exception (original_at);
