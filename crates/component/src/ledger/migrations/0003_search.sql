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
