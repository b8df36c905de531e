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
    touched bigint NOT NULL DEFAULT 0,
    -- It was changed in demo mode, and Feishu has yet to hear of that.
    unsent boolean NOT NULL DEFAULT false,
    -- When Feishu needs more occurrences of a series that no rule can say.
    top_up_at timestamptz,
    -- Feishu may know of attendees whom the ledger does not.
    guests_unknown boolean NOT NULL DEFAULT false,
    -- What each cancelled occurrence had been changed to, by its id, so that it can be restored.
    excluded jsonb NOT NULL DEFAULT '{}',
    -- The task for which a day plan set this time aside.
    task bigint
);
-- A hash, because a UID has no longest length.
CREATE UNIQUE INDEX event_by_uid ON pa24.event (md5(uid));
CREATE INDEX event_during ON pa24.event USING gist (tstzrange(starts_at, over_at, '[]')) WHERE NOT cancelled;
CREATE INDEX event_unsent ON pa24.event (starts_at) WHERE unsent;
CREATE INDEX event_top_up ON pa24.event (top_up_at) WHERE top_up_at IS NOT NULL;
CREATE INDEX event_for_task ON pa24.event (task) WHERE task IS NOT NULL;
CREATE INDEX event_unexpanded ON pa24.event (id) WHERE repeat->'schedule' = 'null' AND NOT cancelled;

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

-- What Feishu holds of an event, a series or one occurrence.
CREATE TABLE pa24.event_copy (
    key text PRIMARY KEY,
    event bigint NOT NULL REFERENCES pa24.event,
    copy jsonb NOT NULL,
    -- Null until Feishu has answered.
    uid text GENERATED ALWAYS AS (copy->'id'->>'uid') STORED,
    retired boolean GENERATED ALWAYS AS (copy->'retired' = 'true') STORED
);
CREATE INDEX event_copy_by_event ON pa24.event_copy (event);
CREATE INDEX event_copy_by_uid ON pa24.event_copy (uid);

CREATE TABLE pa24.calendar_mirror (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    state jsonb
);
INSERT INTO pa24.calendar_mirror DEFAULT VALUES;

-- What Feishu last said of someone's busy times in a span.
CREATE TABLE pa24.busy_time (
    person text NOT NULL,
    from_at timestamptz NOT NULL,
    to_at timestamptz NOT NULL,
    read_at timestamptz NOT NULL,
    answer jsonb NOT NULL,
    PRIMARY KEY (person, from_at, to_at)
);

-- The latest draft.
CREATE TABLE pa24.day_plan (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    plan jsonb NOT NULL,
    adopted boolean NOT NULL
);
