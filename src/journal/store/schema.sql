-- The record. Events are only added, until their session is forgotten.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    agent TEXT NOT NULL,
    cwd TEXT,
    branch TEXT,
    source TEXT,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    head BLOB NOT NULL, -- the hash of its last event
    UNIQUE (name, agent)
);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    key INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    time INTEGER NOT NULL,
    hash BLOB NOT NULL, -- of the session's previous hash and this row
    body TEXT NOT NULL
);
CREATE INDEX events_by_session ON events (session, kind);
-- The sessions that were forgotten, and their events' keys, which a fork has too.
CREATE TABLE forgotten (digest INTEGER PRIMARY KEY);
CREATE TABLE archives (
    file TEXT NOT NULL,
    session INTEGER NOT NULL,
    source INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (file, session)
);
-- How far each transcript has been read.
CREATE TABLE marks (source INTEGER PRIMARY KEY, mark TEXT NOT NULL);
