CREATE TABLE pa24.note (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lang text NOT NULL,
    -- Where it was begun, and so where word of it goes.
    target jsonb NOT NULL,
    state text NOT NULL,
    created_at timestamptz NOT NULL
);
