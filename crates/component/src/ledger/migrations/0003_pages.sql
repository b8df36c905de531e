CREATE TABLE pa24.note (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lang text NOT NULL,
    -- Where it was begun, and so where word of it goes.
    target jsonb NOT NULL,
    state text NOT NULL CHECK (state IN ('open', 'finished', 'reading', 'stalled', 'transcribed', 'dropped')),
    created_at timestamptz NOT NULL,
    -- The owner's last photo or word for it, by when that was sent. In a trial, when it was last asked after.
    active_at timestamptz NOT NULL,
    -- The owner has been told that it is still open.
    nudged boolean NOT NULL DEFAULT false,
    finished_at timestamptz,
    job bigint UNIQUE REFERENCES pa24.job,
    -- What the owner said about how to read it.
    hint text,
    -- The numbers of the pages that the worker has before it.
    batch integer[] NOT NULL DEFAULT '{}',
    -- What the worker has found so far, apart from the pages' texts.
    draft jsonb NOT NULL DEFAULT '{}',
    -- Why it is stalled.
    trouble text,
    -- It only measures the model, is never published, and is deleted afterwards.
    trial boolean NOT NULL DEFAULT false
);
CREATE INDEX note_under_way ON pa24.note (state) WHERE state IN ('open', 'finished', 'reading', 'stalled');

-- A photo for a note. The kept ones are its pages, in the order of (sent_at, id).
CREATE TABLE pa24.note_photo (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    note bigint NOT NULL REFERENCES pa24.note ON DELETE CASCADE,
    sent_at timestamptz NOT NULL,
    -- Empty if the sender gave none.
    name text NOT NULL,
    source jsonb NOT NULL,
    -- The message that brought it, in Feishu or dsh.
    message text,
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'kept', 'refused', 'dropped')),
    attempts integer NOT NULL DEFAULT 0,
    not_before timestamptz NOT NULL DEFAULT 'epoch',
    -- What the owner has yet to be told about it.
    remark text,
    original jsonb,
    copy jsonb,
    likeness bytea,
    taken_on date,
    -- How often the worker has been shown it, and what it read.
    showings integer NOT NULL DEFAULT 0,
    reading jsonb,
    -- In a trial, the true text and how the reading compares.
    reference text,
    score jsonb,
    CONSTRAINT kept_has_files CHECK (state <> 'kept' OR original IS NOT NULL AND copy IS NOT NULL)
);
CREATE INDEX note_photo_in_order ON pa24.note_photo (note, sent_at, id);
CREATE INDEX note_photo_waiting ON pa24.note_photo (sent_at, id) WHERE state = 'waiting';
CREATE INDEX note_photo_untold ON pa24.note_photo (note) WHERE remark IS NOT NULL;
CREATE INDEX note_photo_by_message ON pa24.note_photo (message);

-- Bare photos, and the one question about what they are for.
CREATE TABLE pa24.photo_question (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Rows of the inbox.
    messages bigint[] NOT NULL,
    last_sent_at timestamptz NOT NULL,
    answered boolean NOT NULL DEFAULT false
);
