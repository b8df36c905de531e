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
