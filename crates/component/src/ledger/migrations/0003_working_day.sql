-- Effects with the same subject go in order.
ALTER TABLE pa24.outbox ADD subject text;
CREATE INDEX outbox_by_subject ON pa24.outbox (subject, id) WHERE subject IS NOT NULL AND next_try_at IS NOT NULL;

-- One made on the command line has no turn.
ALTER TABLE pa24.proposal ALTER turn DROP NOT NULL, ADD asked_at timestamptz, ADD lang text;
UPDATE pa24.proposal p SET asked_at = t.asked_at, lang = t.lang FROM pa24.turn t WHERE t.id = p.turn;
ALTER TABLE pa24.proposal ALTER asked_at SET NOT NULL;
CREATE INDEX proposal_by_turn ON pa24.proposal (turn);

CREATE INDEX reminder_following ON pa24.reminder ((manner->'follows'->'subject')) WHERE manner ? 'follows';

ALTER TABLE pa24.call ADD alerts boolean NOT NULL DEFAULT false;

-- The search index. crates/search knows what the bytes mean.

-- Some records of one shelf. Small segments are merged into larger ones.
CREATE TABLE pa24.search_segment (
    shelf text NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    -- Of the rules that made its terms.
    version integer NOT NULL,
    -- In bytes, with its pages, when it was written.
    size integer NOT NULL,
    -- A term is on the page whose number is the term's place, shifted right by this.
    shift integer NOT NULL CHECK (shift BETWEEN 0 AND 16),
    records bytea NOT NULL,
    PRIMARY KEY (shelf, id)
) WITH (toast_tuple_target = 8160);

-- The postings of some terms of one segment.
CREATE TABLE pa24.search_page (
    -- The segment's id times 65,536, plus the page's number. With one column there is only one way to use the index.
    key bigint PRIMARY KEY,
    terms bytea NOT NULL
) WITH (toast_tuple_target = 8160);

-- The bytes do not compress, and samples of them would outlive a removal.
ALTER TABLE pa24.search_segment ALTER records SET STORAGE EXTERNAL, ALTER records SET STATISTICS 0;
ALTER TABLE pa24.search_page ALTER terms SET STORAGE EXTERNAL, ALTER terms SET STATISTICS 0, ALTER key SET STATISTICS 1;

-- What a record is compared with other hits by.
CREATE TABLE pa24.search_sketch (
    shelf text NOT NULL,
    record bigint NOT NULL,
    terms bytea NOT NULL,
    PRIMARY KEY (shelf, record)
);
ALTER TABLE pa24.search_sketch ALTER terms SET STATISTICS 0, ALTER shelf SET STATISTICS 1, ALTER record SET STATISTICS 1;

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

-- What the assistant remembers. Only a current record is in the search index.
CREATE TABLE pa24.memory (
    id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    -- The id that people see: K-12, or the one that it was imported with.
    name text NOT NULL UNIQUE,
    revision integer NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    topic text,
    date date,
    expires_at timestamptz,
    source text NOT NULL,
    confirmed boolean NOT NULL,
    state text NOT NULL CHECK (state IN ('current', 'superseded', 'forgotten')),
    superseded_by text
);
CREATE INDEX memory_standing ON pa24.memory (id) WHERE kind = 'preference' AND state = 'current';
CREATE INDEX memory_by_text ON pa24.memory USING hash (text) WHERE state = 'current';
CREATE INDEX memory_by_successor ON pa24.memory (superseded_by) WHERE superseded_by IS NOT NULL;

-- Writes that were made together, and are undone together.
CREATE TABLE pa24.memory_changeset (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    source text NOT NULL,
    undone_by bigint
);

CREATE TABLE pa24.memory_change (
    changeset bigint NOT NULL REFERENCES pa24.memory_changeset,
    memory bigint NOT NULL,
    -- Null if the change made the record.
    before jsonb,
    -- What it left the record at.
    revision integer NOT NULL,
    PRIMARY KEY (changeset, memory)
);
CREATE INDEX memory_change_by_record ON pa24.memory_change (memory);

-- The records that each session has been shown. It outlives an erased record.
CREATE TABLE pa24.memory_seen (
    session text NOT NULL,
    name text NOT NULL,
    -- 0 once the session has been told that the record no longer holds.
    revision integer NOT NULL,
    -- How often the session had been compacted. Null if it came in a tool's answer.
    era integer,
    PRIMARY KEY (session, name)
);
CREATE INDEX memory_seen_by_record ON pa24.memory_seen (name);

-- Sessions of ours whose history holds something forgotten. None gets another turn.
CREATE TABLE pa24.retired_session (session text PRIMARY KEY);

-- What became of each day's brief. The key is what keeps it to one a day.
CREATE TABLE pa24.daily_brief (
    day date PRIMARY KEY,
    outcome text NOT NULL CHECK (outcome IN ('not_begun', 'sent', 'nothing_to_say', 'quiet', 'too_late')),
    notice bigint REFERENCES pa24.notice,
    CONSTRAINT sent_has_a_notice CHECK ((outcome = 'sent') = (notice IS NOT NULL))
);

-- Raised by notice_send, which is rationed.
ALTER TABLE pa24.notice ADD by_call boolean NOT NULL DEFAULT false;
CREATE INDEX notice_by_call ON pa24.notice (due_at) WHERE by_call;

-- It was shown titles that other people can write.
ALTER TABLE pa24.turn ADD saw_titles boolean NOT NULL DEFAULT false;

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
