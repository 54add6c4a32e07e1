-- What a worker can ask. KEYS[1] begins every key, and ARGV[1] is the call, as JSON.
--
--   crawl           hash   id, facts, max_pages, link_limits, and when a worker was last heard
--   workers         zset   by when each was last heard
--   asking          zset   by when each last asked for a lease
--   calls           hash   worker -> the number and the reply of its last write
--   seeds           set    what the log of seeds holds
--   tally, notes, journal:NAME, sums:GROUP

local LIFETIME = 20 -- seconds of silence, after which a worker is dead
local ASKING = 0.5 -- seconds for which a worker that asked has a claim to its share
local PASSED_AT_ONCE = 1000 -- other workers' links, in one call
local HOSTS_WISHES = {['Retry-After'] = true, ['Visit-time'] = true, ['HTTP 429 Too Many Requests'] = true}

local call = cjson.decode(ARGV[1])
local worker, op = call.worker, {}

local function remove_worker(name)
  take_back_leases(name, call.gap)
  run('ZREM', 'workers', name)
  run('ZREM', 'asking', name)
  run('HDEL', 'calls', name)
end

local function dead_workers() return run('ZRANGEBYSCORE', 'workers', '-inf', now - LIFETIME) end

local function link_counts()
  local counts = run('HMGET', 'tally', 'waiting', 'leased', 'fetched', 'failed')
  for i = 1, 4 do counts[i] = tonumber(counts[i]) or 0 end
  return counts
end

local function max_pages() return tonumber(run('HGET', 'crawl', 'max_pages')) or false end

-- Format 1 had one lease for each host and address, and so kept leases by host and counted none.
local function migrate_from_format_1()
  for _, name in ipairs(run('ZRANGE', 'workers', 0, -1)) do
    for host_name, packed in pairs(pairs_in('leases:' .. name)) do
      local old, host = cmsgpack.unpack(packed), load_host(host_name)
      host.leases = 1
      save('hosts', host_name, host)
      if host.address then
        save('addresses', host.address, {ready_at = load_address(host.address).ready_at, leases = 1})
      end
      run('HDEL', 'leases:' .. name, host_name)
      save('leases:' .. name, old.token, {key = old.key, host = host_name, address = host.address})
    end
  end
end

-- Format 2 told the links of a refresh by their keys, and kept no list of those that failed.
local function migrate_from_format_2()
  run('HSET', 'crawl', 'has_unlisted_failures', 1)
  local cursor, found, field = '0', nil, '"errand":"refresh"}]'
  repeat
    cursor, found = unpack(run('HSCAN', 'links', cursor, 'MATCH', 'refresh *', 'COUNT', 1000))
    for i = 1, #found, 2 do
      local link = load_link(found[i])
      if link then
        link.rest = link.rest:gsub('}%]$', ',' .. field):gsub('null%]$', '{' .. field)
        save_link(found[i], link)
      end
    end
  until cursor == '0'
end

local function end_back_off()
  for _, name in ipairs(run('ZRANGEBYSCORE', 'asleep', now, '+inf')) do
    local host = load_host(name)
    if host.why ~= '' and not HOSTS_WISHES[host.why] then
      host.silences, host.why, host.ready_at = 0, '', math.min(host.ready_at, now + host.gap)
      save_host(name, host)
    end
  end
end

function op.open_crawl(id, facts, seeds)
  if run('HSETNX', 'crawl', 'id', id) == 1 then run('HSET', 'crawl', 'facts', facts) end
  local old_format = run('HGET', 'crawl', 'facts'):match('^{"version of Tucuxi": ([12])[,}]')
  if old_format and run('ZCARD', 'workers') == #dead_workers() then
    if old_format == '1' then migrate_from_format_1() end
    migrate_from_format_2()
    run('HSET', 'crawl', 'facts', (run('HGET', 'crawl', 'facts'):gsub('%d', '3', 1)))
  end
  local shares_seeds = #seeds == 0 or run('SCARD', 'seeds') == 0
  for _, url in ipairs(seeds) do shares_seeds = shares_seeds or run('SISMEMBER', 'seeds', url) == 1 end
  return {run('HGET', 'crawl', 'id'), run('HGET', 'crawl', 'facts'), shares_seeds}
end

function op.join(limit, link_limits)
  remove_worker(worker)
  for _, name in ipairs(dead_workers()) do remove_worker(name) end
  if run('ZCARD', 'workers') == 0 then -- a new run
    count('failed', 0 - take_up('deferred'))
    end_back_off()
    run('HDEL', 'crawl', 'max_pages')
  elseif (run('HGET', 'crawl', 'link_limits') or link_limits) ~= link_limits then
    return 'other limits' -- this worker would fetch what the others leave out
  end
  run('HSET', 'crawl', 'link_limits', link_limits)
  if limit then run('HSET', 'crawl', 'max_pages', limit) end
  take_up('parked:' .. worker)
  op.heartbeat()
end

function op.heartbeat()
  -- If nobody was heard, it was Redis that was away, and the others get time to come back.
  if now - (run('HGET', 'crawl', 'heard') or now) > LIFETIME / 2 then
    for _, name in ipairs(run('ZRANGE', 'workers', 0, -1)) do run('ZADD', 'workers', now, name) end
  end
  run('HSET', 'crawl', 'heard', now)
  run('ZADD', 'workers', now, worker)
  for _, name in ipairs(dead_workers()) do remove_worker(name) end
end

function op.leave() remove_worker(worker) end

op.add, op.link_counts, op.max_pages = add, link_counts, max_pages

function op.arrivals() return run('HGET', 'tally', 'arrivals') end

function op.requeue(links, tally)
  local ended, lists_all_failed = {}, not run('HGET', 'crawl', 'has_unlisted_failures')
  for _, link in ipairs(links) do
    local rest = run('HGET', 'failed', link[1])
    local has_ended_so = (rest ~= false) == (tally == 'failed') or not (rest or lists_all_failed)
    if has_ended_so and run('HGET', 'links', link[1]) == '' then
      link[5] = rest or link[5]
      run('HDEL', 'failed', link[1])
      run('HDEL', 'links', link[1])
      ended[#ended + 1] = link
    end
  end
  if tally then count(tally, 0 - math.min(#ended, count(tally, 0))) end
  add(ended)
end

-- Another worker's own link is leased to that worker, and the search goes on.
local function lease_best(token, least, address_concurrency)
  local passed = 0
  while passed < PASSED_AT_ONCE do
    local name, host, key, link = take_best_host(least)
    if not name then return end
    local owner = link.owner or worker
    if owner ~= worker and now - (run('ZSCORE', 'asking', owner) or -math.huge) > LIFETIME then
      passed = passed + 1
      park(name, host, key, link)
    elseif not host.address or take_turn(name, host, address_concurrency) then
      if owner == worker then return begin_lease(worker, token, name, host, key, link) end
      passed = passed + 1
      run('RPUSH', 'handed:' .. owner, cmsgpack.pack(begin_lease(owner, token .. passed, name, host, key, link)))
    end
  end
end

function op.lease(token, limit, wants_pages, has_exempt_links, address_concurrency)
  local _, leased, fetched = unpack(link_counts())
  limit = max_pages() or limit
  local is_full = not wants_pages or limit and fetched + leased >= limit
  if is_full and not has_exempt_links then return end
  run('ZADD', 'asking', now, worker)
  run('ZADD', 'workers', 'NX', now, worker)
  local handed = run('LPOP', 'handed:' .. worker)
  if handed then return cmsgpack.unpack(handed) end
  take_up('parked:' .. worker)
  wake_hosts()
  local share = (leased + run('ZCARD', 'ready')) / run('ZCOUNT', 'asking', now - ASKING, '+inf')
  if run('HLEN', 'leases:' .. worker) >= share then return end
  return lease_best(token, is_full and EXEMPT_PRIORITY or -math.huge, address_concurrency)
end

function op.is_exempt_link_waiting()
  return run('SCARD', 'exempt') + run('LLEN', 'handed:' .. worker) + run('HLEN', 'parked:' .. worker) > 0
end

function op.finish(token, outcome)
  local lease = fetch('leases:' .. worker, token)
  if not lease then return end -- it was lost, and its link is fetched again
  run('HDEL', 'leases:' .. worker, token)
  local name, key, state, link = lease.host, lease.key, outcome.state, load_link(lease.key)
  link.state, link.attempts, link.priority = state, outcome.attempts, outcome.priority or link.priority
  if state == WAITING then
    enqueue(name, key, link)
    count('waiting', 1)
  elseif state == DEFERRED then
    save_link(key, link)
    run('HSET', 'deferred', key, name)
  else
    if state == FORGOTTEN then run('HDEL', 'links', key) else run('HSET', 'links', key, '') end
    if link.evidence then run('ZREM', 'ranked', key) end
    if state == FAILED then -- without its meta, which may hold cookies
      local url, depth, parent = unpack(cjson.decode(link.rest))
      run('HSET', 'failed', key, cjson.encode({url, depth, parent, cjson.null}))
    end
  end
  if state == FETCHED then count('fetched', 1) end
  if state == FAILED or state == DEFERRED then count('failed', 1) end
  add(outcome.links)
  for note, text in pairs(outcome.notes) do run('HSET', 'notes', note, text) end
  local host = load_host(name)
  unlist_host(name, host)
  if host.ready_at <= now + outcome.wait then host.why = outcome.why end
  host.concurrency, host.gap = outcome.concurrency or host.concurrency, outcome.gap or host.gap
  release_host(lease, host, outcome.wait, outcome.address_wait)
  host.silences, host.address = outcome.host_failures, outcome.address or host.address
  save_host(name, host)
end

function op.evidence(keys)
  local found = {}
  for _, key in ipairs(keys) do
    local link = load_link(key)
    if link or run('HEXISTS', 'links', key) == 1 then
      found[key] = link and link.state == WAITING and link.evidence
    end
  end
  return found
end

function op.review(name, most, after)
  local swept, found = run('ZRANGEBYLEX', 'ranked', '(' .. after, '+', 'LIMIT', 0, most), {}
  local function take(key)
    local link = load_link(key)
    if link.state == WAITING and link.evidence then found[#found + 1] = shown(key, link) end
  end
  for _, place in ipairs(run('ZRANGE', 'queue:' .. name, 0, most - 1)) do take(key_at(place)) end
  for _, key in ipairs(swept) do take(key) end
  return {found, swept[most] or ''}
end

function op.set_host_priority(name, amount)
  local host = fetch('hosts', name)
  if host then
    host.favour = amount
    save_host(name, host)
  end
end

function op.next_wake()
  local first = run('ZRANGE', 'asleep', 0, 0, 'WITHSCORES')[2]
  return first and {math.max(0, first - now)}
end

function op.hosts()
  local due, in_line = run('ZCOUNT', 'asleep', '-inf', now), run('HGET', 'tally', 'in_line') or 0
  return {run('ZCARD', 'ready') + due, run('ZCARD', 'asleep') - due + in_line, link_counts()[2]}
end

function op.longest_waits(most)
  local waits = {}
  for i, name in ipairs(run('ZREVRANGEBYSCORE', 'asleep', '+inf', now + 1e-6, 'LIMIT', 0, most)) do
    local host = load_host(name)
    waits[i] = {name, host.ready_at - now, host.why}
  end
  return waits
end

function op.note(name) return {run('HGET', 'notes', name)} end
function op.append_log(log, entry) run('RPUSH', 'journal:' .. log, entry) end
function op.read_log(log, first, last) return run('LRANGE', 'journal:' .. log, first, last) end

function op.increment_counters(group, amounts)
  for key, amount in pairs(amounts) do run('HINCRBYFLOAT', 'sums:' .. group, key, amount) end
end

function op.counters(group, keys)
  if not keys then return pairs_in('sums:' .. group) end
  local found = {}
  for _, key in ipairs(keys) do found[key] = run('HGET', 'sums:' .. group, key) or nil end
  return found
end

-- Pushed seeds stay where they are until `add_seeds` has queued them.
function op.pushed(key, most)
  local kind = redis.call('TYPE', key).ok
  if kind == 'list' then return redis.call('LRANGE', key, 0, most - 1) end
  if kind == 'set' then return redis.call('SRANDMEMBER', key, most) end
  if kind == 'zset' then return redis.call('ZREVRANGE', key, 0, most - 1) end
end

function op.add_seeds(entries, links, key, taken)
  for _, entry in ipairs(entries) do
    if run('SADD', 'seeds', entry) == 1 then op.append_log('seeds', entry) end
  end
  local kind = key and redis.call('TYPE', key).ok
  for _, pushed in ipairs(taken) do
    if kind == 'list' and redis.call('LINDEX', key, 0) == pushed then redis.call('LPOP', key)
    elseif kind == 'list' then redis.call('LREM', key, 1, pushed)
    elseif kind == 'set' then redis.call('SREM', key, pushed)
    elseif kind == 'zset' then redis.call('ZREM', key, pushed) end
  end
  return add(links)
end

if call.op ~= 'open_crawl' and run('HGET', 'crawl', 'id') ~= call.crawl then
  return redis.error_reply('GONE this crawl is not here')
end
if call.number then
  local last = fetch('calls', worker) or {number = 0}
  if last.number >= call.number then return last.reply end -- sent again, after a dropped connection
  -- Redis came back with an older state, in which the worker may hold leases that it has since finished.
  if last.number + 1 < call.number then take_back_leases(worker, call.gap) end
end
local reply = cjson.encode({string.format('%.6f', now), op[call.op](unpack(call.arguments)) or false})
if call.number then save('calls', worker, {number = call.number, reply = reply}) end
return reply
