docs:
  query: |
    SELECT u.id, u.name, u.city, u.age, u.private, c.name AS company,
      array(SELECT skill FROM user_skills WHERE user_id = u.id ORDER BY skill) AS skills
    FROM users u LEFT JOIN companies c ON c.id = u.company_id
    WHERE u.deleted_at IS NULL
  watch:
    users: id
    user_skills: user_id
    companies: SELECT id FROM users WHERE company_id = :id
edges:
  table: friendships
  columns: [user_id, friend_id]
  where: status = 'accepted'
  weight: messages
blocks:
  table: blocks
  columns: [user_id, blocked_id]
