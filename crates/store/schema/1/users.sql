CREATE TABLE users (
    app              BIGINT NOT NULL,
    id               TEXT   NOT NULL,
    name             TEXT,
    avatar           TEXT,
    data             TEXT,
    created_at       BIGINT NOT NULL,
    send_rate        BIGINT,
    -- Rises at each revocation. An issued token carries the value of its time.
    token_generation BIGINT NOT NULL DEFAULT 0,
    version          BIGINT NOT NULL,
    stamp            BIGINT NOT NULL,
    PRIMARY KEY (app, id)
) WITHOUT ROWID;

-- The latest revocation for one device, or for all of a user's when `device` is empty.
CREATE TABLE revocations (
    app        BIGINT NOT NULL,
    user_id    TEXT   NOT NULL,
    device     TEXT   NOT NULL,
    generation BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL,
    PRIMARY KEY (app, user_id, device)
) WITHOUT ROWID;
