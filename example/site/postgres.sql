-- The normalised tables of a small site. In this folder: psql URL -f postgres.sql
CREATE TABLE companies (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE users (
  id bigint PRIMARY KEY, name text NOT NULL, password_hash text,
  company_id bigint REFERENCES companies ON DELETE SET NULL,
  private boolean NOT NULL DEFAULT false, deleted_at timestamptz
);
CREATE INDEX ON users (company_id);
CREATE TABLE user_skills (
  user_id bigint REFERENCES users ON DELETE CASCADE, skill text,
  PRIMARY KEY (user_id, skill)
);
CREATE TABLE friendships (
  user_id bigint REFERENCES users ON DELETE CASCADE, friend_id bigint REFERENCES users ON DELETE CASCADE,
  status text NOT NULL DEFAULT 'pending', messages int,
  PRIMARY KEY (user_id, friend_id)
);
CREATE TABLE blocks (
  user_id bigint REFERENCES users ON DELETE CASCADE, blocked_id bigint REFERENCES users ON DELETE CASCADE,
  PRIMARY KEY (user_id, blocked_id)
);

INSERT INTO companies VALUES (1, 'Acme'), (2, 'Zenith');
INSERT INTO users (id, name, company_id, private, deleted_at) VALUES
  (1, '山田 花子', 1, false, NULL),
  (3, 'Alice Smith', 1, false, NULL),
  (5, 'Bob Smith', 2, false, '2026-02-01'),
  (7, 'Carol Smith', 2, true, NULL),
  (8, 'Dan Goldsmith', NULL, false, NULL),
  (42, 'Mia Tanaka', 1, false, NULL);
INSERT INTO user_skills VALUES (1, 'photography'), (3, 'photography'), (3, 'jazz'), (7, 'jazz'), (8, 'baking'), (42, 'translation');
INSERT INTO friendships VALUES (42, 1, 'accepted', 120), (1, 3, 'accepted', 8), (42, 7, 'pending', NULL);
INSERT INTO blocks VALUES (42, 8);
