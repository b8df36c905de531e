-- A file that was uploaded for one of a document's image blocks.
CREATE TABLE pa24.document_image (
    document bigint NOT NULL REFERENCES pa24.document ON DELETE CASCADE,
    block text NOT NULL,
    medium text NOT NULL,
    path text NOT NULL,
    PRIMARY KEY (document, block)
);

-- One state of a note's document. From its fingerprint on, its lines never change, and neither does a decision.
CREATE TABLE pa24.note_version (
    note bigint NOT NULL REFERENCES pa24.note,
    number integer NOT NULL,
    is_latest boolean NOT NULL DEFAULT true,
    title text NOT NULL,
    -- The note's own date.
    day date NOT NULL,
    lang text NOT NULL,
    state text NOT NULL CHECK (state IN ('cutting', 'writing', 'failed', 'awaiting', 'approved', 'returned', 'superseded')),
    created_at timestamptz NOT NULL,
    -- What is to be written and, once there is a fingerprint, what was read back.
    lines jsonb NOT NULL,
    fingerprint text,
    -- How it differs from the version before or, in a new document, from what was written.
    changes text[] NOT NULL DEFAULT '{}',

    -- These five pass to each version that is made by editing. The mark ends the title.
    mark text NOT NULL,
    document bigint REFERENCES pa24.document,
    file text,
    pictures jsonb NOT NULL DEFAULT '[]',
    actions jsonb NOT NULL,

    -- The last look at the document. `seen` is what it held, if that differed, and `trouble` why it was not read.
    standing text CHECK (standing IN ('matches', 'changed', 'unknown')),
    checked_at timestamptz,
    seen jsonb,
    trouble text,
    -- A revision at which the document matched.
    revision bigint,
    -- When the lane next has to do with it, and how often it has in this state.
    due_at timestamptz,
    rounds integer NOT NULL DEFAULT 0,
    -- What the owner has asked for, while it waits for the document to be read.
    request jsonb,

    reminder bigint REFERENCES pa24.reminder,
    decided_at timestamptz,
    decided_by text,
    reason text,
    PRIMARY KEY (note, number),
    CONSTRAINT reviewed_has_a_fingerprint CHECK (state NOT IN ('awaiting', 'approved', 'returned') OR fingerprint IS NOT NULL),
    CONSTRAINT decided_has_a_time CHECK ((state IN ('approved', 'returned')) = (decided_at IS NOT NULL AND decided_by IS NOT NULL))
);
CREATE UNIQUE INDEX note_version_latest ON pa24.note_version (note) WHERE is_latest;
CREATE INDEX note_version_due ON pa24.note_version (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX note_version_requested ON pa24.note_version (note) WHERE request IS NOT NULL;
CREATE INDEX note_version_awaiting ON pa24.note_version (created_at) WHERE state = 'awaiting';

-- What one button of a review card carries.
CREATE TABLE pa24.review_token (
    token text PRIMARY KEY,
    note bigint NOT NULL,
    number integer NOT NULL,
    fingerprint text NOT NULL,
    owner text NOT NULL,
    decision text NOT NULL CHECK (decision IN ('approve', 'return')),
    expires_at timestamptz NOT NULL,
    -- It or its fellow was used, or a newer card has gone out.
    spent boolean NOT NULL DEFAULT false,
    FOREIGN KEY (note, number) REFERENCES pa24.note_version
);
CREATE INDEX review_token_live ON pa24.review_token (note) WHERE NOT spent;
