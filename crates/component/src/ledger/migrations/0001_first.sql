-- Every instant comes from the component, never from now(), so that tests can move the clock.

-- Marks the schema as ours.
CREATE TABLE pa24.ledger (
    product text PRIMARY KEY,
    id text NOT NULL,
    version integer NOT NULL
);

-- Inbound events. Of what others send, only the id and the sender are kept.
CREATE TABLE pa24.inbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform_id text NOT NULL UNIQUE,
    chat text NOT NULL,
    sender text,
    kind text NOT NULL,
    text text NOT NULL,
    quotes text,
    sent_at timestamptz NOT NULL,
    received_at timestamptz NOT NULL,
    state text NOT NULL CHECK (state IN ('new', 'handled', 'ignored', 'failed')),
    attempts integer NOT NULL DEFAULT 0
);
CREATE INDEX inbox_new ON pa24.inbox (sent_at, id) WHERE state = 'new';
CREATE INDEX inbox_by_chat ON pa24.inbox (chat, sent_at);
CREATE INDEX inbox_ignored ON pa24.inbox (id) WHERE state = 'ignored';

-- The owner's direct chat with the bot.
CREATE TABLE pa24.owner_chat (
    owner text PRIMARY KEY,
    chat text NOT NULL,
    -- Nothing older is backfilled.
    known_since timestamptz NOT NULL,
    backfilled_to timestamptz NOT NULL,
    -- Set until a backfill from there has succeeded.
    backfill_from timestamptz,
    backfill_attempts integer NOT NULL DEFAULT 0,
    backfill_error text
);

-- Effects. A row is 'unknown' from just before it is tried until its outcome is recorded.
CREATE TABLE pa24.outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Keeps keys apart between ledgers, and after a restore.
    salt text NOT NULL,
    key text GENERATED ALWAYS AS ('pa24-' || salt || '-' || id::text) STORED,
    channel text NOT NULL,
    body jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'unknown', 'delivered', 'refused', 'withdrawn')),
    created_at timestamptz NOT NULL,
    next_try_at timestamptz DEFAULT 'epoch',
    attempts integer NOT NULL DEFAULT 0,
    -- The first try that may have landed.
    unknown_since timestamptz,
    settled_at timestamptz,
    receipt text,
    error text,
    CONSTRAINT delivered_has_receipt CHECK ((state = 'delivered') = (receipt IS NOT NULL)),
    CONSTRAINT open_or_settled CHECK ((next_try_at IS NULL) = (settled_at IS NOT NULL))
);
CREATE INDEX outbox_open ON pa24.outbox (channel, next_try_at, id) WHERE next_try_at IS NOT NULL;
CREATE INDEX outbox_by_message ON pa24.outbox (receipt) WHERE channel = 'feishu';
CREATE INDEX outbox_failed ON pa24.outbox (settled_at) WHERE state IN ('refused', 'unknown') AND settled_at IS NOT NULL;

CREATE TABLE pa24.notice (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    text text NOT NULL,
    due_at timestamptz NOT NULL,
    read_at timestamptz
);
CREATE INDEX notice_unread ON pa24.notice (id) WHERE read_at IS NULL;

CREATE TABLE pa24.job (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    worker text NOT NULL,
    title text NOT NULL,
    instruction text NOT NULL,
    session text NOT NULL UNIQUE,
    origin text NOT NULL CHECK (origin IN ('feishu', 'local', 'cli')),
    -- The session that delegated it.
    parent text,
    target jsonb NOT NULL,
    state text NOT NULL
        CHECK (state IN ('queued', 'running', 'waiting', 'done', 'failed', 'stopped', 'needs_reconciliation')),
    result text,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
);
CREATE INDEX job_unfinished ON pa24.job (state) WHERE state NOT IN ('done', 'failed', 'stopped');

-- A message for a model, and the one reply that it is owed.
CREATE TABLE pa24.turn (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text NOT NULL,
    title text NOT NULL,
    job bigint REFERENCES pa24.job,
    text text NOT NULL,
    target jsonb NOT NULL,
    lang text NOT NULL,
    -- Relative times count from here.
    asked_at timestamptz NOT NULL,
    state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'stopping', 'ended')),
    -- Names the current try to the plugin.
    token text UNIQUE,
    tries integer NOT NULL DEFAULT 0,
    -- Failed tries and probes in a row. While there are any, the model is probed before the next try.
    setbacks integer NOT NULL DEFAULT 0,
    not_before timestamptz NOT NULL DEFAULT 'epoch',
    -- When to tell the owner that it waits for dsh. Null once they know that it waits.
    excuse_at timestamptz,
    -- When it counts as cut off, unless dsh claims it first.
    lost_at timestamptz
);
CREATE INDEX turn_open ON pa24.turn (session, id) WHERE state <> 'ended';
CREATE INDEX turn_by_job ON pa24.turn (job) WHERE job IS NOT NULL;

-- A session's tool calls that changed something or ended a turn. A repeated call is answered from here.
CREATE TABLE pa24.call (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text NOT NULL,
    call_id text,
    turn bigint REFERENCES pa24.turn,
    action text NOT NULL,
    writes boolean NOT NULL,
    receipt text,
    output text NOT NULL,
    ends_turn boolean NOT NULL,
    at timestamptz NOT NULL,
    UNIQUE (session, call_id)
);
CREATE INDEX call_by_turn ON pa24.call (turn) WHERE turn IS NOT NULL;

-- What happened without a session's model, until its next turn.
CREATE TABLE pa24.briefing (
    id bigint GENERATED ALWAYS AS IDENTITY,
    session text NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (session, id)
);

CREATE TABLE pa24.reminder (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    text text NOT NULL,
    schedule jsonb NOT NULL,
    manner jsonb NOT NULL,
    lang text NOT NULL,
    follows_workdays boolean NOT NULL,
    state text NOT NULL CHECK (state IN ('active', 'paused', 'finished', 'cancelled')),
    -- The earliest ring_at of its occurrences.
    next_at timestamptz,
    created_at timestamptz NOT NULL
);
CREATE INDEX reminder_open ON pa24.reminder (next_at, id) WHERE state IN ('active', 'paused');
CREATE INDEX reminder_on_workdays ON pa24.reminder (id) WHERE follows_workdays AND state = 'active';

-- An active reminder has a row for its next occurrence, and keeps one for each that came due.
CREATE TABLE pa24.occurrence (
    reminder bigint NOT NULL REFERENCES pa24.reminder,
    due_at timestamptz NOT NULL,
    state text NOT NULL
        CHECK (state IN ('scheduled', 'snoozed', 'held', 'missed', 'rung', 'done', 'skipped', 'withdrawn')),
    -- When the timer must next look at it.
    ring_at timestamptz,
    rings integer NOT NULL,
    nags_left integer NOT NULL,
    PRIMARY KEY (reminder, due_at),
    CONSTRAINT waiting_has_a_time CHECK (state NOT IN ('scheduled', 'snoozed', 'held') OR ring_at IS NOT NULL),
    CONSTRAINT closed_is_silent CHECK (state NOT IN ('done', 'skipped', 'withdrawn') OR ring_at IS NULL)
);
CREATE INDEX occurrence_ringing ON pa24.occurrence (ring_at, reminder) WHERE ring_at IS NOT NULL;
CREATE INDEX occurrence_live ON pa24.occurrence (reminder, ring_at) WHERE ring_at IS NOT NULL;

-- What happened to each reminder, and through which effects.
CREATE TABLE pa24.trail (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    reminder bigint NOT NULL,
    due_at timestamptz,
    at timestamptz NOT NULL,
    event text NOT NULL,
    until timestamptz,
    notice bigint,
    feishu bigint,
    webhook bigint,
    desktop bigint
);
CREATE INDEX trail_by_occurrence ON pa24.trail (reminder, due_at);
CREATE INDEX trail_by_message ON pa24.trail (feishu) WHERE feishu IS NOT NULL;

-- Quiet hours and leave. At most one row.
CREATE TABLE pa24.quiet (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    value jsonb NOT NULL
);

-- The latest changes, each with what undoes it.
CREATE TABLE pa24.change (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    receipt text NOT NULL,
    undo jsonb NOT NULL
);

-- The reminders that the latest messages were about, for a short reply such as "done".
CREATE TABLE pa24.focus (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Null for a ring, which every entry sees.
    entry text,
    at timestamptz NOT NULL,
    subject jsonb NOT NULL
);
