// All that a cluster keeps in Redis, and the Lua that changes it. Every key expires unless a node renews it.
//
// | Key, after "tickwire:" | Holds                                                                             |
// | nodes                  | Node ids, each scored by when it counts as dead                                   |
// | node:ID                | about, seats, capacity, accepting, rooms:TYPE (sealed lists), and opened:POOL     |
// | open:POOL              | Node ids, each scored by its free seats in public rooms of one type and version   |
// | claims                 | The node that has each keyed room, queue and seated player                        |
// | claims:ID              | The names that one node has claimed                                               |
// | healing                | Present while nodes may still be putting back what Redis has lost                 |

/** A node that has been silent for this long is dead. */
const NODE_LIFE_MS = 6000;
export const HEALING_MS = 4000;

const script = (body: string): string => `
local given = cjson.decode(ARGV[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local LIFE, NODES, CLAIMS, HEALING = ${NODE_LIFE_MS}, 'tickwire:nodes', 'tickwire:claims', 'tickwire:healing'
local function node(id) return 'tickwire:node:' .. id end
local function claimsOf(id) return CLAIMS .. ':' .. id end
local function isAlive(id) return redis.call('EXISTS', node(id)) == 1 end
local function isHealing() return redis.call('EXISTS', HEALING) == 1 or not isAlive(given.id) end
local function ownerOf(name)
  local id = redis.call('HGET', CLAIMS, name)
  return id and isAlive(id) and id
end
local function renewClaims()
  redis.call('PEXPIRE', CLAIMS, 5 * LIFE)
  redis.call('PEXPIRE', claimsOf(given.id), 5 * LIFE)
end
local function claim(name)
  redis.call('HSET', CLAIMS, name, given.id)
  redis.call('SADD', claimsOf(given.id), name)
  renewClaims()
  return given.id
end
local function release(id, name)
  if redis.call('HGET', CLAIMS, name) == id then redis.call('HDEL', CLAIMS, name) end
  redis.call('SREM', claimsOf(id), name)
end
local function forget(id)
  for _, name in ipairs(redis.call('SMEMBERS', claimsOf(id))) do release(id, name) end
  redis.call('DEL', node(id))
  redis.call('ZREM', NODES, id)
end
local function setOpen(pool, id, seats)
  if seats <= 0 then return redis.call('ZREM', 'tickwire:open:' .. pool, id) end
  redis.call('ZADD', 'tickwire:open:' .. pool, seats, id)
  redis.call('PEXPIRE', 'tickwire:open:' .. pool, LIFE)
end
-- The fullest first, so that rooms fill up.
local function withOpenSeats(pool)
  local found, ranked = {}, redis.call('ZRANGE', 'tickwire:open:' .. pool, 0, 15, 'WITHSCORES')
  for i = 1, #ranked, 2 do
    if isAlive(ranked[i]) then table.insert(found, { ranked[i], tonumber(ranked[i + 1]) }) else setOpen(pool, ranked[i], 0) end
  end
  return found
end
local function run() ${body} end
local result = run()
return type(result) == 'table' and next(result) == nil and '[]' or cjson.encode(result or false)`;

/** Gives false if Redis has lost the node, and otherwise the claims that another node has taken meanwhile. */
export const BEAT = script(`
  if given.fields.about then
    if not given.isFirst or redis.call('ZCOUNT', NODES, now, '+inf') == 0 then redis.call('SET', HEALING, 1, 'PX', ${HEALING_MS}) end
    forget(given.id)
  elseif not isAlive(given.id) then
    return false
  end
  for name, value in pairs(given.fields) do redis.call('HSET', node(given.id), name, value) end
  redis.call('PEXPIRE', node(given.id), LIFE)
  redis.call('ZADD', NODES, now + LIFE, given.id)
  redis.call('PEXPIRE', NODES, 5 * LIFE)
  for pool, seats in pairs(given.open) do
    -- A room that has only just been promised is not in the node's count yet.
    local openedAt = tonumber(redis.call('HGET', node(given.id), 'opened:' .. pool) or 0)
    if now - openedAt > 1000 then
      setOpen(pool, given.id, seats)
      redis.call('HDEL', node(given.id), 'opened:' .. pool)
    end
    withOpenSeats(pool)
  end
  local lost = {}
  for _, name in ipairs(given.release) do release(given.id, name) end
  for _, name in ipairs(given.claim) do
    if ownerOf(name) then table.insert(lost, name) else claim(name) end
  end
  renewClaims()
  if not isHealing() then
    for _, id in ipairs(redis.call('ZRANGEBYSCORE', NODES, '-inf', now)) do forget(id) end
  end
  return lost`);

export const LEAVE = script(`
  for _, pool in ipairs(given.pools) do setOpen(pool, given.id, 0) end
  forget(given.id)`);

/** Gives whether Redis is healing, and then each live node's id, seats and whether it takes joins. */
export const ROSTER = script(`
  local rows = { isHealing() }
  for _, id in ipairs(redis.call('ZRANGE', NODES, 0, -1)) do
    local seats, accepting = unpack(redis.call('HMGET', node(id), 'seats', 'accepting'))
    if seats then table.insert(rows, { id, tonumber(seats), accepting == '1' }) end
  end
  return rows`);

/** Gives one field of each of some nodes. */
export const READ = script(`
  local values = {}
  for i, id in ipairs(given.ids) do values[i] = redis.call('HGET', node(id), given.field) or cjson.null end
  return values`);

export const IS_DEAD = script(`return not isAlive(given.other) and not isHealing()`);

export const OWNER = script(`return ownerOf(given.name)`);

export const RELEASE = script(`release(given.id, given.name)`);

/** Gives the owner. While Redis is healing, a name that must be unique may have one who has yet to say so. */
export const CLAIM = script(`
  if given.kind == 'latest' then return claim(given.name) end
  return ownerOf(given.name) or not (given.kind == 'unique' and isHealing()) and claim(given.name)`);

/** Gives the node for some seats: one with an open room if there is a pool, or else the least loaded of the candidates. */
export const PLACE = script(`
  local excluded = {}
  for _, id in ipairs(given.excluded) do excluded[id] = true end
  local function loadOf(id)
    local seats, capacity, accepting = unpack(redis.call('HMGET', node(id), 'seats', 'capacity', 'accepting'))
    return accepting == '1' and not excluded[id] and seats / capacity or math.huge
  end
  local function take(id)
    redis.call('HINCRBY', node(id), 'seats', given.seats)
    return id
  end
  for _, open in ipairs(given.pool and withOpenSeats(given.pool) or {}) do
    if loadOf(open[1]) < 1 then
      setOpen(given.pool, open[1], open[2] - 1)
      return take(open[1])
    end
  end
  local best, least = nil, math.huge
  for _, id in ipairs(given.candidates) do
    if loadOf(id) < least then best, least = id, loadOf(id) end
  end
  if best and given.pool then
    setOpen(given.pool, best, given.maxPlayers - 1)
    redis.call('HSET', node(best), 'opened:' .. given.pool, now)
  end
  return best and take(best)`);
