ALTER TABLE pa24.inbox
    ADD direct boolean NOT NULL DEFAULT true,
    ADD mentions_bot boolean NOT NULL DEFAULT false,
    ADD thread text,
    ADD attachments jsonb NOT NULL DEFAULT '[]';
ALTER TABLE pa24.inbox
    DROP CONSTRAINT inbox_state_check,
    ADD CHECK (state IN ('new', 'gathering', 'handled', 'ignored', 'failed'));
DROP INDEX pa24.inbox_new;
CREATE INDEX inbox_open ON pa24.inbox (sent_at, id) WHERE state IN ('new', 'gathering');

UPDATE pa24.outbox SET channel = 'mark', body = jsonb_build_object('urgent', body->'message') WHERE channel = 'urgent';

ALTER TABLE pa24.turn
    ADD images text[] NOT NULL DEFAULT '{}',
    -- It was given a document, an image or another person's words.
    ADD from_outside boolean NOT NULL DEFAULT false;
CREATE INDEX turn_by_session ON pa24.turn (session, id);
CREATE INDEX turn_with_material ON pa24.turn (session, id) WHERE from_outside;

-- A write that waits for the owner.
CREATE TABLE pa24.proposal (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    turn bigint NOT NULL REFERENCES pa24.turn,
    tool text NOT NULL,
    arguments text NOT NULL,
    -- What it did when it was tried. It is carried out only if it does the same again.
    effect jsonb NOT NULL,
    preview text NOT NULL,
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'confirmed', 'rejected', 'expired', 'stale')),
    created_at timestamptz NOT NULL
);

-- Our metered calls to Feishu.
CREATE TABLE pa24.feishu_month (
    month text PRIMARY KEY,
    calls bigint NOT NULL DEFAULT 0,
    warned boolean NOT NULL DEFAULT false,
    used_up boolean NOT NULL DEFAULT false
);

-- How far the set-up of Feishu has come. At most one row. It holds no secret, token or device code.
CREATE TABLE pa24.setup (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    progress jsonb NOT NULL
);


-- A chat's session in a project. It outlives `/exit`, so that coming back to the same folder goes on with it.
CREATE TABLE pa24.project (
    session text PRIMARY KEY,
    chat text NOT NULL,
    direct boolean NOT NULL,
    path text NOT NULL,
    preset text NOT NULL,
    lang text NOT NULL,
    state text NOT NULL CHECK (state IN ('binding', 'restoring', 'ready', 'lost', 'left', 'closing', 'closed')),
    used boolean NOT NULL DEFAULT false,
    -- Known once dsh has opened the session.
    ground jsonb
);
CREATE UNIQUE INDEX project_of_chat ON pa24.project (chat) WHERE state NOT IN ('closing', 'closed');

CREATE TABLE pa24.project_turn (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text NOT NULL REFERENCES pa24.project,
    sender text NOT NULL,
    text text NOT NULL,
    lang text NOT NULL,
    state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'cancelled', 'stopping', 'ended')),
    token text UNIQUE,
    started_at timestamptz,
    lost_at timestamptz,
    -- Its calls so far, and as the last summary gave them.
    tally jsonb NOT NULL DEFAULT '{}',
    told_tally jsonb NOT NULL DEFAULT '{}',
    summary_at timestamptz
);
CREATE INDEX project_turn_open ON pa24.project_turn (session, id) WHERE state <> 'ended';

-- A tool call that waits for the chat: for an approval, or for the answers to its questions.
CREATE TABLE pa24.project_ask (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    turn bigint NOT NULL REFERENCES pa24.project_turn,
    call text NOT NULL UNIQUE,
    subject jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'granted', 'used', 'denied', 'expired', 'cancelled', 'disconnected')),
    expires_at timestamptz NOT NULL,
    recalled boolean NOT NULL DEFAULT false
);
CREATE INDEX project_ask_open ON pa24.project_ask (expires_at) WHERE NOT recalled;
CREATE INDEX project_ask_of_turn ON pa24.project_ask (turn);
