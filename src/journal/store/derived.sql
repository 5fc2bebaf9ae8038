-- Everything here is computed from the events, and made afresh by a rebuild.
DROP TABLE IF EXISTS keys;
CREATE TABLE keys (key INTEGER PRIMARY KEY, seq INTEGER NOT NULL, rank INTEGER NOT NULL);

DROP TABLE IF EXISTS superseded;
CREATE TABLE superseded (seq INTEGER PRIMARY KEY);

DROP VIEW IF EXISTS current;
CREATE VIEW current AS SELECT * FROM events WHERE seq NOT IN superseded;

DROP TABLE IF EXISTS errors;
CREATE TABLE errors (
    print INTEGER NOT NULL,
    session INTEGER NOT NULL,
    command INTEGER NOT NULL,
    leading INTEGER NOT NULL, -- it was the first error in some output
    times INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (print, session, command)
) WITHOUT ROWID;
CREATE INDEX leading_errors ON errors (last, leading) WHERE leading;

DROP TABLE IF EXISTS passes;
CREATE TABLE passes (
    session INTEGER NOT NULL,
    command INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (session, command, seq)
) WITHOUT ROWID;

-- Files that were edited, or that an error named.
DROP TABLE IF EXISTS paths;
CREATE TABLE paths (
    path TEXT NOT NULL,
    session INTEGER NOT NULL,
    edited INTEGER NOT NULL,
    name TEXT NOT NULL,
    times INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (path, session, edited)
) WITHOUT ROWID;
CREATE INDEX paths_by_name ON paths (name);
CREATE INDEX paths_by_session ON paths (session, edited);

DROP TABLE IF EXISTS words;
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, detail = none);
INSERT INTO words (words, rank) VALUES ('hashsize', 8388608);
