-- Whom a message mentions, and where in its text.
ALTER TABLE pa24.inbox ADD mentions jsonb NOT NULL DEFAULT '[]';

-- Without an open id, a person is only a name.
CREATE TABLE pa24.person (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    open_id text UNIQUE,
    department text,
    -- When the owner last mentioned them.
    mentioned_at timestamptz,
    -- Their direct chat with the bot.
    chat text
);
CREATE INDEX person_by_name ON pa24.person (lower(name));
CREATE UNIQUE INDEX person_only_named ON pa24.person (name) WHERE open_id IS NULL;

-- Whom Feishu's contacts last gave for a name, and why the latest search failed, if it did.
CREATE TABLE pa24.person_search (
    name text PRIMARY KEY,
    found bigint[] NOT NULL DEFAULT '{}',
    good_until timestamptz NOT NULL DEFAULT 'epoch',
    problem text
);

CREATE TABLE pa24.task_project (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title text NOT NULL,
    due jsonb,
    is_closed boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX task_project_by_title ON pa24.task_project (lower(title));

-- Numbers the writes to tasks, so that a read of Feishu can tell which came after it began.
CREATE SEQUENCE pa24.task_revision;

-- Each occurrence of a repeating task is a row, made when the one before it is closed.
CREATE TABLE pa24.task (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title text NOT NULL,
    notes text NOT NULL DEFAULT '',
    words text GENERATED ALWAYS AS (lower(title || ' ' || notes)) STORED,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'done', 'cancelled')),
    due_at timestamptz,
    due_day date,
    repeat jsonb,
    previous bigint UNIQUE REFERENCES pa24.task,
    project bigint REFERENCES pa24.task_project,
    -- Null for the owner.
    assignee bigint REFERENCES pa24.person,
    waiting_for bigint REFERENCES pa24.person,
    follow_up_at timestamptz,
    follow_up_day date,
    estimate_minutes integer,
    -- Null for the default, and -1 for none.
    remind_minutes integer,
    lang text NOT NULL DEFAULT 'zh',
    created_at timestamptz NOT NULL,
    closed_at timestamptz,
    -- Its id in Feishu, and what else is known of it there.
    guid text UNIQUE,
    link jsonb NOT NULL DEFAULT '{}',
    -- It was changed in demo mode, and Feishu is to have that once it is connected.
    is_held boolean NOT NULL DEFAULT false,
    revision bigint NOT NULL DEFAULT nextval('pa24.task_revision'),
    CONSTRAINT one_kind_of_due CHECK (due_at IS NULL OR due_day IS NULL),
    CONSTRAINT closed_has_a_time CHECK ((state = 'open') = (closed_at IS NULL)),
    CONSTRAINT waiting_has_a_date CHECK (num_nonnulls(follow_up_at, follow_up_day) = num_nonnulls(waiting_for))
);
CREATE INDEX task_by_state ON pa24.task (state, closed_at, id);
CREATE INDEX task_by_project ON pa24.task (project, state) WHERE project IS NOT NULL;
CREATE INDEX task_waiting ON pa24.task (id) WHERE state = 'open' AND waiting_for IS NOT NULL;
CREATE INDEX task_held ON pa24.task (id) WHERE is_held;
CREATE INDEX task_in_doubt ON pa24.task ((link->>'mark')) WHERE link ? 'tried_at';

-- Tasks of Feishu's that are to be read again.
CREATE TABLE pa24.task_news (
    guid text PRIMARY KEY,
    -- Counts the pushes since it was last read, so that one which comes during a read is not lost.
    pushes integer NOT NULL DEFAULT 0,
    attempts integer NOT NULL DEFAULT 0,
    read_at timestamptz NOT NULL DEFAULT 'epoch'
);

-- How fresh the ledger's tasks are. One row.
CREATE TABLE pa24.task_watch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- The owner, the task list and the login under which they were listed.
    listed_for text,
    listed_at timestamptz NOT NULL DEFAULT 'epoch',
    subscribed_for text,
    subscribe_again_at timestamptz NOT NULL DEFAULT 'epoch',
    heard_at timestamptz NOT NULL DEFAULT 'epoch',
    -- The tasks whose reminders ring up to here have been read again.
    checked_until timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO pa24.task_watch DEFAULT VALUES;
