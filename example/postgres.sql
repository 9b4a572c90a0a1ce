-- The two CSV files as tables. In this folder: psql URL -f postgres.sql
CREATE TABLE members (
  id bigint PRIMARY KEY, name text, bio text, region text, age int,
  tenant text, private boolean, updated_at timestamptz
);
CREATE TABLE friendships (user_id bigint, friend_id bigint, PRIMARY KEY (user_id, friend_id));
CREATE TABLE blocks (user_id bigint, blocked_id bigint, PRIMARY KEY (user_id, blocked_id));

\copy members FROM 'members.csv' CSV HEADER
\copy friendships FROM 'friendships.csv' CSV HEADER
\copy blocks FROM 'blocks.csv' CSV HEADER
