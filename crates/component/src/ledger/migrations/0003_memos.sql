-- A Feishu document of ours, and how far the writing of it has come.
CREATE TABLE pa24.document (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    folder text NOT NULL,
    title text NOT NULL,
    -- Emptied once all are written.
    blocks jsonb NOT NULL,
    written integer NOT NULL DEFAULT 0,
    token text UNIQUE,
    link text,
    -- Set from just before a write is tried until its outcome is known.
    tried_at timestamptz,
    state text NOT NULL DEFAULT 'writing' CHECK (state IN ('writing', 'written', 'failed', 'discarded')),
    CONSTRAINT written_has_a_link CHECK (state <> 'written' OR link IS NOT NULL)
);

CREATE TABLE pa24.memo (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title text,
    text text NOT NULL,
    -- The day it was saved on, or that of its meeting.
    day date NOT NULL,
    lang text NOT NULL,
    is_minutes boolean NOT NULL,
    -- It was made from a document, a page or another person's words.
    from_outside boolean NOT NULL,
    -- The turn whose draft it is.
    turn bigint REFERENCES pa24.turn,
    document bigint REFERENCES pa24.document,
    -- It was saved while there was no folder to write to.
    awaits_folder boolean NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX memo_awaiting_folder ON pa24.memo (id) WHERE awaits_folder;
CREATE INDEX memo_by_turn ON pa24.memo (turn) WHERE turn IS NOT NULL;
CREATE INDEX memo_by_document ON pa24.memo (document) WHERE document IS NOT NULL;

-- Something to do that was found in material. It is a task only once the owner has adopted it.
CREATE TABLE pa24.candidate (
    -- What it was found in, such as M-3.
    source text NOT NULL,
    number integer NOT NULL,
    title text NOT NULL,
    who text,
    due_words text,
    due jsonb,
    task bigint UNIQUE,
    PRIMARY KEY (source, number)
);

-- The coordinator's turn that last gave the job a message.
ALTER TABLE pa24.job ADD asked_in bigint REFERENCES pa24.turn;

-- The queries that a job may send, whatever it has read since.
CREATE TABLE pa24.web_query (
    job bigint NOT NULL REFERENCES pa24.job,
    query text NOT NULL,
    PRIMARY KEY (job, query)
);

-- The pages that a turn was given by its searches.
CREATE TABLE pa24.web_source (
    turn bigint NOT NULL REFERENCES pa24.turn,
    number integer NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    PRIMARY KEY (turn, number)
);

-- What earlier tries have fetched for a message that is still being gathered.
ALTER TABLE pa24.inbox ADD fetched jsonb;
