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
