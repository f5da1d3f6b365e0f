-- A friendship is two rows, one for each side, which are always written together.
CREATE TABLE contacts (
    app        BIGINT  NOT NULL,
    user_id    TEXT    NOT NULL,
    friend     TEXT    NOT NULL,
    remark     TEXT,
    -- JSON: the names of lists.
    lists      TEXT    NOT NULL DEFAULT '[]',
    created_at BIGINT  NOT NULL,
    removed    BOOLEAN NOT NULL,
    version    BIGINT  NOT NULL,
    stamp      BIGINT  NOT NULL,
    PRIMARY KEY (app, user_id, friend)
) WITHOUT ROWID;

-- `removed` is a request that was withdrawn.
CREATE TABLE contact_requests (
    key        SERIAL_KEY,
    app        BIGINT  NOT NULL,
    sender     TEXT    NOT NULL,
    recipient  TEXT    NOT NULL,
    state      TEXT    NOT NULL,
    greeting   TEXT,
    client_id  TEXT,
    created_at BIGINT  NOT NULL,
    removed    BOOLEAN NOT NULL,
    version    BIGINT  NOT NULL,
    stamp      BIGINT  NOT NULL,
    UNIQUE (app, sender, recipient)
);
CREATE INDEX contact_requests_by_recipient ON contact_requests (app, recipient, sender);

CREATE TABLE blocks (
    app        BIGINT  NOT NULL,
    user_id    TEXT    NOT NULL,
    blocked    TEXT    NOT NULL,
    created_at BIGINT  NOT NULL,
    removed    BOOLEAN NOT NULL,
    version    BIGINT  NOT NULL,
    stamp      BIGINT  NOT NULL,
    PRIMARY KEY (app, user_id, blocked)
) WITHOUT ROWID;
