-- The normalised tables of a small site, and its members. In this folder: psql URL -f postgres.sql
CREATE TABLE companies (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE users (
  id bigint PRIMARY KEY, name text NOT NULL, email text UNIQUE, password_hash text,
  city text, age int, company_id bigint REFERENCES companies ON DELETE SET NULL,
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
CREATE INDEX ON friendships (friend_id);
CREATE TABLE blocks (
  user_id bigint REFERENCES users ON DELETE CASCADE, blocked_id bigint REFERENCES users ON DELETE CASCADE,
  PRIMARY KEY (user_id, blocked_id)
);
CREATE INDEX ON blocks (blocked_id);
CREATE TABLE sessions (
  token_hash bytea PRIMARY KEY, user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
  expires_at timestamptz NOT NULL
);

-- Bob has left. Carol is private, and only Alice is her friend. Mia has blocked Dan.
INSERT INTO companies VALUES (1, 'Acme'), (2, 'Zenith');
INSERT INTO users (id, name, email, city, age, company_id, private, deleted_at) VALUES
  (1, '山田 花子', 'hanako@example.com', 'Tokyo', 34, 1, false, NULL),
  (3, 'Alice Smith', 'alice@example.com', 'London', 29, 1, false, NULL),
  (5, 'Bob Smith', 'bob@example.com', 'Boston', 52, 2, false, '2026-02-01'),
  (7, 'Carol Smith', 'carol@example.com', 'London', 41, 2, true, NULL),
  (8, 'Dan Goldsmith', 'dan@example.com', 'New York', 38, NULL, false, NULL),
  (42, 'Mia Tanaka', 'mia@example.com', 'Osaka', 31, 1, false, NULL);
INSERT INTO user_skills VALUES (1, 'photography'), (3, 'photography'), (3, 'jazz'), (7, 'jazz'), (8, 'baking'), (42, 'translation');
INSERT INTO friendships VALUES (42, 1, 'accepted', 120), (1, 3, 'accepted', 8), (3, 7, 'accepted', 15), (42, 7, 'pending', NULL);
INSERT INTO blocks VALUES (42, 8);
-- This is the bcrypt hash of their password, friends-first.
UPDATE users SET password_hash = '$2a$10$7hIy5BeX4wy2aSDBlMjpHe/kWUkwONYfBwwzbm/OKfGxk9dtBFTEK';

-- The rest of this file makes up 400 more members, with ids from 1001. They cannot sign in.

-- chance looks like a random number from 0 up to 1, but is the same on every run.
CREATE FUNCTION pg_temp.chance(seed text) RETURNS float LANGUAGE sql AS $$
  SELECT ('x' || left(md5(seed), 6))::bit(24)::int / 2 ^ 24
$$;
-- pick chooses from a list with commas, and favours the first items.
CREATE FUNCTION pg_temp.pick(seed text, list text) RETURNS text LANGUAGE sql AS $$
  SELECT items[1 + floor(pg_temp.chance(seed) ^ 1.5 * cardinality(items))]
  FROM regexp_split_to_array(list, ',\s*') items
$$;

INSERT INTO companies VALUES
  (3, 'Bluebird Books'), (4, 'Harbour Foods'), (5, 'Kite Robotics'), (6, 'Lantern Games'), (7, 'Maple Health'),
  (8, 'Northlight Studio'), (9, 'Orchard Bank'), (10, 'Paperboat Travel'), (11, 'さくら製作所'), (12, 'みなと出版');

INSERT INTO users (id, name, city)
SELECT id,
  pg_temp.pick('given' || id, 'Emma, Oliver, Sofia, Liam, Grace, Noah, Chloe, Ethan, Priya, Lucas, Hannah, Omar, Zoe,
    William, Maya, Daniel, Elena, Samuel, Ruby, Thomas, Nora, Robert, Isla, Mateo, Katherine, Felix, Amara, Henry')
  || ' ' ||
  pg_temp.pick('family' || id, 'Smith, Johnson, Garcia, Brown, Patel, Wilson, Chen, Taylor, Martin, Walker, Nguyen, Clark,
    Murphy, Rossi, Hughes, Kim, Bennett, Silva, Foster, Okafor, Schmidt, Reed, Novak, Hayes, Larsen, Moreau'),
  pg_temp.pick('city' || id, 'London, New York, Berlin, Toronto, Sydney, Paris, Boston, Dublin, Seattle, Singapore, Amsterdam,
    Chicago, Madrid, Melbourne, Lisbon, Austin, Edinburgh, Vancouver, Stockholm, Auckland, Milan, Denver, Oslo, Vienna,
    Nairobi, Prague, Mumbai, Seoul, Helsinki, Bristol, Lagos, Montréal, Taipei, Warsaw, São Paulo, Cape Town, Zürich')
FROM generate_series(1001, 1400) id WHERE id % 3 > 0;

INSERT INTO users (id, name, city)
SELECT id,
  pg_temp.pick('family' || id, '佐藤, 鈴木, 高橋, 田中, 伊藤, 渡辺, 山本, 中村, 小林, 加藤, 吉田, 山田, 松本, 井上, 木村, 斎藤')
  || ' ' ||
  pg_temp.pick('given' || id, '陽菜, 大輔, 美咲, 翔太, 葵, 健太, 結衣, 拓也, 彩, 直樹, 優子, 蓮, 真由美, 誠, さくら, 太郎'),
  pg_temp.pick('city' || id, 'Tokyo, Osaka, Yokohama, Nagoya, Fukuoka, Sapporo, Kobe, Sendai, Hiroshima, Nara, Kanazawa,
    Naha, Chiba, Okayama, Niigata, Kumamoto, Nagano, Shizuoka, Matsuyama, Kagoshima, Nagasaki, Hakodate')
FROM generate_series(1001, 1400) id WHERE id % 3 = 0;

UPDATE users SET
  age = 19 + floor(pg_temp.chance('age' || id) * 52),
  company_id = 3 + floor(pg_temp.chance('company' || id) * 10),
  private = pg_temp.chance('private' || id) < 0.05
WHERE id > 1000;

INSERT INTO user_skills
SELECT DISTINCT id, pg_temp.pick('skill' || id || '/' || n, 'photography, cooking, design, running, programming, writing, jazz,
  gardening, translation, baking, climbing, piano, accounting, teaching, pottery, chess, sailing, calligraphy')
FROM generate_series(1001, 1400) id, generate_series(1, 3) n;

-- Members with nearby ids are often friends, so friends have friends in common, as in life.
INSERT INTO friendships
SELECT a, b, 'accepted', 1 + floor(pg_temp.chance('messages' || a || '/' || b) * 40)
FROM generate_series(1001, 1400) a, generate_series(a + 1, 1400) b
WHERE pg_temp.chance(a || '/' || b) < CASE WHEN b - a <= 20 THEN 0.25 ELSE 0.004 END;

-- Each member who can sign in has friends among 80 of the others.
INSERT INTO friendships
SELECT a, b, 'accepted', 1 + floor(pg_temp.chance('messages' || a || '/' || b) * 40)
FROM (VALUES (42, 1001), (1, 1041), (3, 1061), (7, 1201), (8, 1301)) circles (a, start), generate_series(start, start + 79) b
WHERE pg_temp.chance(a || '/' || b) < 0.2;
