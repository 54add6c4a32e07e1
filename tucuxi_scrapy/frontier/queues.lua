-- The frontier's links, hosts and leases. operations.lua follows this, in the same script.
--
--   links           hash   key -> a packed link, or "" once it is done
--   queue:HOST      zset   arrival and key of each waiting link, by falling priority
--   ranked          zset   the keys of unfinished links with evidence, for reviews
--   exempt          set    the keys of waiting links from EXEMPT_PRIORITY up
--   deferred        hash   key -> host
--   failed          hash   key -> its URL, depth and parent
--   parked:WORKER   hash   key -> host, of a worker's own links while it is away
--   hosts           hash   name -> a packed host
--   asleep, ready   zset   hosts with work: by when they wake, and by falling priority
--   addresses       hash   address -> its leases, whose turn it is, and from when
--   line:ADDRESS    zset   the hosts that wait for a turn
--   leases:WORKER   hash   token -> key, host and address
--   handed:WORKER   list   the leases on its own links that came up when another worker asked

local WAITING, LEASED, FETCHED, FAILED, DEFERRED, FORGOTTEN = 0, 1, 2, 4, 5, 6 -- as in base.State
local ASLEEP, READY, BUSY, IN_LINE = 0, 1, 2, 3
local WOKEN_AT_ONCE = 1000
local EXEMPT_PRIORITY = 1.5e9 -- as in base.py

local function run(command, name, ...) return redis.call(command, KEYS[1] .. name, ...) end

-- If the server's clock is set back, the crawl's goes on from the last heartbeat.
local time, clock = redis.call('TIME'), run('HMGET', 'crawl', 'clock_offset', 'heard')
local now = time[1] + time[2] / 1e6 + (clock[1] or 0)
if clock[2] and now < clock[2] - 1 then
  run('HINCRBYFLOAT', 'crawl', 'clock_offset', clock[2] - now)
  now = tonumber(clock[2])
end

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
  return f and {
    state = f[1], arrival = f[2], priority = f[3], evidence = f[4], rest = f[5], attempts = f[6], owner = f[7],
  }
end

local function save_link(key, l)
  save('links', key, {l.state, l.arrival, l.priority, l.evidence, l.rest, l.attempts, l.owner or nil})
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
  if link.priority >= EXEMPT_PRIORITY then run('SADD', 'exempt', key) end
end

local function dequeue(name, key, link)
  run('ZREM', 'queue:' .. name, place_of(key, link))
  if link.priority >= EXEMPT_PRIORITY then run('SREM', 'exempt', key) end
  count('waiting', -1)
end

local function load_host(name)
  local host = fetch('hosts', name) or {state = ASLEEP, ready_at = now, why = '', favour = 0, silences = 0, gap = 0}
  host.leases, host.concurrency = host.leases or 0, host.concurrency or 1
  return host
end

local function load_address(name)
  local address = fetch('addresses', name) or {ready_at = 0}
  address.leases = address.leases or 0
  return address
end

-- Saves a host, and lists it where its state and its best link put it.
local function save_host(name, host)
  save('hosts', name, host)
  local best = host.state <= READY and run('ZRANGE', 'queue:' .. name, 0, 0, 'WITHSCORES')[2]
  if best and host.state == READY then
    run('ZADD', 'ready', best - host.favour, ticket_of(name, host))
  elseif best then
    run('ZADD', 'asleep', host.ready_at, name)
  end
end

local function unlist_host(name, host)
  if host.state == ASLEEP then run('ZREM', 'asleep', name) end
  if host.state == READY then run('ZREM', 'ready', ticket_of(name, host)) end
  if host.state == IN_LINE then count('in_line', -run('ZREM', 'line:' .. host.address, name)) end
end

local function add(links)
  local changed, new = {}, 0
  local first = #links > 0 and count('arrivals', #links) - #links
  for i, given in ipairs(links) do
    local key, name, priority, evidence, rest, owner = unpack(given)
    if run('HEXISTS', 'links', key) == 0 then
      enqueue(name, key, {
        arrival = first + i, priority = priority, evidence = evidence, rest = rest, attempts = 0, owner = owner,
      })
      if evidence then run('ZADD', 'ranked', 0, key) end
      changed[name], new = true, new + 1
    elseif evidence then
      local queued = load_link(key)
      if queued and queued.evidence and run('ZSCORE', 'queue:' .. name, place_of(key, queued)) then
        queued.priority, queued.evidence = priority, evidence
        enqueue(name, key, queued)
        changed[name] = true
      end
    end
  end
  for name in pairs(changed) do save_host(name, load_host(name)) end
  if new > 0 then count('waiting', new) end
  return new
end

local function wake_hosts()
  for _, name in ipairs(run('ZRANGEBYSCORE', 'asleep', '-inf', now, 'LIMIT', 0, WOKEN_AT_ONCE)) do
    local host = load_host(name)
    host.state = READY
    run('ZREM', 'asleep', name)
    save_host(name, host)
  end
end

-- To the first in line, unless a host has it already. The caller saves the address.
local function pass_turn(ip, address)
  local name = not address.turn and run('ZPOPMIN', 'line:' .. ip)[1]
  if name then
    local host = load_host(name)
    address.turn, host.state = name, ASLEEP
    save_host(name, host)
    count('in_line', -1)
  end
end

-- Otherwise the host gets in line or, if it is first, sleeps until the address is ready.
local function take_turn(name, host, address_concurrency)
  local address, most, taken = load_address(host.address), math.max(address_concurrency, host.concurrency), false
  if address.turn == name then address.turn = nil end
  if address.turn or address.leases >= most then
    host.state = IN_LINE
    run('ZADD', 'line:' .. host.address, host.ready_at, name)
    count('in_line', 1)
  elseif address.ready_at > now then
    address.turn, host.state, host.ready_at = name, ASLEEP, address.ready_at
  else
    taken, address.leases = true, address.leases + 1
    if address.leases < most then pass_turn(host.address, address) end
  end
  save('addresses', host.address, address)
  if not taken then save_host(name, host) end
  return taken
end

-- The ready host with the best link, with that link. The host is no longer listed as ready.
local function take_best_host(least)
  wake_hosts()
  local ticket, score = unpack(run('ZRANGE', 'ready', 0, 0, 'WITHSCORES'))
  if not ticket or -score < least then return end
  run('ZREM', 'ready', ticket)
  local name = host_on(ticket)
  local key = key_at(run('ZRANGE', 'queue:' .. name, 0, 0)[1])
  return name, load_host(name), key, load_link(key)
end

local function begin_lease(worker, token, name, host, key, link)
  dequeue(name, key, link)
  link.state, host.state, host.leases = LEASED, BUSY, host.leases + 1
  if host.leases < host.concurrency then host.state, host.ready_at = ASLEEP, now + host.gap end
  save_link(key, link)
  save_host(name, host)
  save('leases:' .. worker, token, {key = key, host = name, address = host.address})
  count('leased', 1)
  return {token, shown(key, link), name, link.attempts, host.silences, host.address or false,
    host.leases - 1, run('SCARD', 'seeds'), link.arrival - 1}
end

local function park(name, host, key, link)
  dequeue(name, key, link)
  run('HSET', 'parked:' .. link.owner, key, name)
  save_host(name, host)
end

-- Ends a lease as far as its host and address go. The caller has unlisted the host, and saves it.
local function release_host(lease, host, wait, address_wait)
  host.leases, host.ready_at = host.leases - 1, math.max(host.ready_at, now + wait)
  host.state = host.leases < host.concurrency and ASLEEP or BUSY
  if lease.address then
    local address = load_address(lease.address)
    address.leases, address.ready_at = address.leases - 1, math.max(address.ready_at, now + address_wait)
    if address.turn == lease.host then address.turn = nil end
    pass_turn(lease.address, address)
    save('addresses', lease.address, address)
  end
  count('leased', -1)
end

-- The host may have been answering until this moment, so it gets a whole gap.
local function take_back_leases(worker, gap)
  for _, packed in pairs(pairs_in('leases:' .. worker)) do
    local lease = cmsgpack.unpack(packed)
    local host = load_host(lease.host)
    unlist_host(lease.host, host)
    enqueue(lease.host, lease.key, load_link(lease.key))
    count('waiting', 1)
    release_host(lease, host, math.max(gap, host.gap), gap)
    save_host(lease.host, host)
  end
  run('DEL', 'leases:' .. worker)
  run('DEL', 'handed:' .. worker)
end

-- Queues the links of `deferred` or of `parked:WORKER` again, and returns their number.
local function take_up(set_aside)
  local number = run('HLEN', set_aside)
  if number == 0 then return 0 end
  for key, name in pairs(pairs_in(set_aside)) do
    local link, host = load_link(key), load_host(name)
    link.attempts, host.silences = 0, 0
    enqueue(name, key, link)
    save_host(name, host)
  end
  run('DEL', set_aside)
  count('waiting', number)
  return number
end
