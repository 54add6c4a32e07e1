-- The frontier's links, hosts and leases. operations.lua follows this, in the same script.
--
--   links           hash   key -> a packed link, or "" once it is done
--   queue:HOST      zset   arrival and key of each waiting link, by falling priority
--   ranked          zset   the keys of unfinished links with evidence, for reviews
--   deferred        hash   key -> host
--   hosts           hash   name -> a packed host
--   asleep, ready   zset   hosts with work: by when they wake, and by falling priority
--   addresses       hash   address -> whose turn it is, and from when
--   line:ADDRESS    zset   the hosts that wait for a turn
--   leases:WORKER   hash   host -> token and key

local WAITING, LEASED, FETCHED, FAILED, DEFERRED, FORGOTTEN = 0, 1, 2, 4, 5, 6 -- as in base.State
local ASLEEP, READY, BUSY, IN_LINE = 0, 1, 2, 3
local WOKEN_AT_ONCE = 1000

local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

local function run(command, name, ...) return redis.call(command, KEYS[1] .. name, ...) end
local function count(name, step) return run('HINCRBY', 'tally', name, step) end
local function save(name, field, value) run('HSET', name, field, cmsgpack.pack(value)) end

local function fetch(name, field)
  local packed = run('HGET', name, field)
  return packed and packed ~= '' and cmsgpack.unpack(packed)
end

local function pairs_in(name)
  local flat, found = run('HGETALL', name), {}
  for i = 1, #flat, 2 do found[flat[i]] = flat[i + 1] end
  return found
end

-- Links are many, so they are stored without field names. Only workers look into `rest`.
local function load_link(key)
  local f = fetch('links', key)
  return f and {state = f[1], arrival = f[2], priority = f[3], evidence = f[4], rest = f[5], attempts = f[6]}
end

local function save_link(key, l)
  save('links', key, {l.state, l.arrival, l.priority, l.evidence, l.rest, l.attempts})
end

local function place_of(key, link) return string.format('%010x', link.arrival) .. key end
local function key_at(place) return place:sub(11) end
local function ticket_of(name, host) return string.format('%017.6f', host.ready_at) .. name end
local function host_on(ticket) return ticket:sub(18) end

-- JSON from Lua keeps only 14 digits of a number.
local function shown(key, link) return {key, string.format('%.17g', link.priority), link.evidence, link.rest} end

local function enqueue(name, key, link)
  link.state = WAITING
  save_link(key, link)
  run('ZADD', 'queue:' .. name, -link.priority, place_of(key, link))
end

local function load_host(name)
  return fetch('hosts', name) or {state = ASLEEP, ready_at = now, why = '', favour = 0, silences = 0, gap = 0}
end

-- Saves a host, and lists it where its state and its best link put it.
local function file_host(name, host)
  save('hosts', name, host)
  local best = host.state <= READY and run('ZRANGE', 'queue:' .. name, 0, 0, 'WITHSCORES')[2]
  if best and host.state == READY then
    run('ZADD', 'ready', best - host.favour, ticket_of(name, host))
  elseif best then
    run('ZADD', 'asleep', host.ready_at, name)
  end
end

local function add(links)
  local changed, new = {}, 0
  local first = #links > 0 and count('arrivals', #links) - #links
  for i, given in ipairs(links) do
    local key, name, priority, evidence, rest = unpack(given)
    if run('HEXISTS', 'links', key) == 0 then
      enqueue(name, key, {arrival = first + i, priority = priority, evidence = evidence, rest = rest, attempts = 0})
      if evidence then run('ZADD', 'ranked', 0, key) end
      changed[name], new = true, new + 1
    elseif evidence then
      local twin = load_link(key)
      if twin and twin.evidence and run('ZSCORE', 'queue:' .. name, place_of(key, twin)) then
        twin.priority, twin.evidence = priority, evidence
        enqueue(name, key, twin)
        changed[name] = true
      end
    end
  end
  for name in pairs(changed) do file_host(name, load_host(name)) end
  if new > 0 then count('waiting', new) end
  return new
end

local function wake_hosts()
  for _, name in ipairs(run('ZRANGEBYSCORE', 'asleep', '-inf', now, 'LIMIT', 0, WOKEN_AT_ONCE)) do
    local host = load_host(name)
    host.state = READY
    run('ZREM', 'asleep', name)
    file_host(name, host)
  end
end

-- Otherwise the host gets in line or, if it is first, sleeps until the address is ready.
local function take_turn(name, host)
  local address = fetch('addresses', host.address) or {ready_at = 0}
  address.turn = address.turn or name
  save('addresses', host.address, address)
  if address.turn ~= name then
    host.state = IN_LINE
    run('ZADD', 'line:' .. host.address, host.ready_at, name)
    count('in_line', 1)
  elseif address.ready_at > now then
    host.state, host.ready_at = ASLEEP, address.ready_at
  else
    return true
  end
  file_host(name, host)
end

local function pass_turn(address, ready_at)
  local name = run('ZPOPMIN', 'line:' .. address)[1]
  save('addresses', address, {turn = name, ready_at = ready_at})
  if name then
    local host = load_host(name)
    host.state = ASLEEP
    file_host(name, host)
    count('in_line', -1)
  end
end

local function best_host()
  while true do
    local ticket = run('ZPOPMIN', 'ready')[1]
    if not ticket then return end
    local name = host_on(ticket)
    local host = load_host(name)
    if not host.address or take_turn(name, host) then return name, host end
  end
end

local function rest_host(name, host, wait, address_wait)
  host.state, host.ready_at = ASLEEP, now + wait
  if host.address then pass_turn(host.address, now + address_wait) end
  count('leased', -1)
end

-- The host may have been answering until this moment, so it gets a whole gap.
local function take_back_leases(worker, gap)
  for name, packed in pairs(pairs_in('leases:' .. worker)) do
    local key, host = cmsgpack.unpack(packed).key, load_host(name)
    enqueue(name, key, load_link(key))
    count('waiting', 1)
    rest_host(name, host, math.max(gap, host.gap), gap)
    file_host(name, host)
  end
  run('DEL', 'leases:' .. worker)
end

local function take_up_deferred()
  for key, name in pairs(pairs_in('deferred')) do
    local link, host = load_link(key), load_host(name)
    link.attempts, host.silences = 0, 0
    enqueue(name, key, link)
    file_host(name, host)
    count('waiting', 1)
    count('failed', -1)
  end
  run('DEL', 'deferred')
end

