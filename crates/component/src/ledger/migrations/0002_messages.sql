ALTER TABLE pa24.inbox
    ADD direct boolean NOT NULL DEFAULT true,
    ADD mentions_bot boolean NOT NULL DEFAULT false,
    ADD thread text,
    ADD attachments jsonb NOT NULL DEFAULT '[]';
