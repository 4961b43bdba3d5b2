-- A store of format 1, from pg_dump. Every later release must open it, so it never changes.


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA tickwire;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE tickwire.receipts (
    writer uuid NOT NULL,
    attempt uuid NOT NULL,
    written_at timestamp with time zone NOT NULL
);

CREATE TABLE tickwire.records (
    id bytea NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    key bytea NOT NULL,
    version bigint NOT NULL,
    value bytea NOT NULL
);

CREATE TABLE tickwire.scores (
    id bytea NOT NULL,
    board bytea NOT NULL,
    player bytea NOT NULL,
    name bytea NOT NULL,
    score double precision NOT NULL,
    version bigint NOT NULL,
    arrival bigint NOT NULL
);

ALTER TABLE tickwire.scores ALTER COLUMN arrival ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tickwire.scores_arrival_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE tickwire.store_format (
    format integer NOT NULL
);

CREATE SEQUENCE tickwire.versions
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 9007199254740991
    CACHE 1;

INSERT INTO tickwire.receipts VALUES ('3351da0c-bf42-4a51-b07e-96a6f30eca9c', '05d909a6-94c2-4613-8705-5bfab4519aca', '2026-12-25 14:32:41.253431+00');

INSERT INTO tickwire.records VALUES ('\x596d8cab87fd95bec26a689192bf2390b4f0634c68882008daa922a4f793fd14', 'arena.PlayerResult', '\x616e6e', 1, '\x1204c3856e6e1807');
INSERT INTO tickwire.records VALUES ('\x1581fd09dfda9cbd3a0aa2a58cc94913ffb8d8c6e660f5538cbc8874b1742514', 'arena.PlayerResult', '\x6e756c00f09f9880', 2, '\x');

INSERT INTO tickwire.scores OVERRIDING SYSTEM VALUE VALUES ('\xc75a396b45dc2068d58ae5e0ee7988a2ef0d236dd7f61d147a63f12fd9cd6ee7', '\x6b696c6c73', '\x7a6564', '\x', 7, 1, 1);
INSERT INTO tickwire.scores OVERRIDING SYSTEM VALUE VALUES ('\x9c10b653dd8b99f140e6dcea67f7cfde06d050d71d164c1e2ce46dadc84e2e80', '\x6b696c6c73', '\x616e6e', '\xc3856e6e', 7, 1, 2);

INSERT INTO tickwire.store_format VALUES (1);

SELECT pg_catalog.setval('tickwire.scores_arrival_seq', 2, true);

SELECT pg_catalog.setval('tickwire.versions', 2, true);

ALTER TABLE ONLY tickwire.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (writer);

ALTER TABLE ONLY tickwire.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);

ALTER TABLE ONLY tickwire.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (id);

CREATE INDEX listing ON tickwire.records USING btree (type, substr(key, 1, 1024));

CREATE INDEX ranking ON tickwire.scores USING btree (sha256(board), score DESC, version, arrival);
