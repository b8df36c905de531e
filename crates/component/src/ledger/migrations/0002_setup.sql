-- How far the set-up of Feishu has come. At most one row. It holds no secret, token or device code.
CREATE TABLE pa24.setup (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    progress jsonb NOT NULL
);
