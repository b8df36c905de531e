CREATE TABLE pa24.digest_plan (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    timing jsonb NOT NULL,
    suggests boolean NOT NULL,
    lang text NOT NULL,
    state text NOT NULL CHECK (state IN ('active', 'paused', 'finished', 'deleted')),
    -- For meeting prep: the meetings that start before this have been looked at.
    planned_to timestamptz NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX digest_plan_open ON pa24.digest_plan (id) WHERE state IN ('active', 'paused');

-- Each digest that is coming, and what became of each that came due.
CREATE TABLE pa24.digest (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    plan bigint NOT NULL REFERENCES pa24.digest_plan,
    -- The meeting, by the id that the owner sees.
    event text,
    due_at timestamptz NOT NULL,
    -- From here on it is not worth sending. For meeting prep, the meeting's start.
    stale_at timestamptz NOT NULL,
    state text NOT NULL DEFAULT 'planned'
        CHECK (state IN ('planned', 'sent', 'late', 'missed', 'paused', 'quiet', 'covered', 'dropped')),
    -- When the digests lane must next look at it. A missed one keeps a time until the owner has been told.
    send_at timestamptz,
    -- Quiet hours or leave have put it off.
    held boolean NOT NULL DEFAULT false,
    -- Its time has passed, so it goes as soon as it is prepared.
    eager boolean NOT NULL DEFAULT false,
    -- When the advice lane must next look at it.
    prepare_at timestamptz,
    prepared jsonb,
    closed_at timestamptz,
    notice bigint,
    -- The outbox rows that carry it.
    effects bigint[] NOT NULL DEFAULT '{}',
    CONSTRAINT planned_or_closed CHECK ((state = 'planned') = (closed_at IS NULL)),
    CONSTRAINT planned_has_a_time CHECK (state <> 'planned' OR send_at IS NOT NULL)
);
CREATE INDEX digest_waiting ON pa24.digest (send_at) WHERE send_at IS NOT NULL;
CREATE INDEX digest_by_plan ON pa24.digest (plan, due_at);
CREATE INDEX digest_by_event ON pa24.digest (event) WHERE event IS NOT NULL;
CREATE INDEX digest_closed ON pa24.digest (closed_at) WHERE closed_at IS NOT NULL;
