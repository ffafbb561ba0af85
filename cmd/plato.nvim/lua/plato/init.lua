-- The subcommands of :Plato. Each is one request, and the session's stream shows what came of it.
local Pane = require("plato.pane")
local Session = require("plato.session")
local Workspace = require("plato.workspace")
local approval = require("plato.approval")
local task = require("plato.task")
local text = require("plato.text")

local M = {}

---@alias plato.Range { first: integer, last: integer }

---@type table<string, async fun(argument: string, range?: plato.Range)>
local commands = {}

local current ---@type plato.Session?

---@return plato.Session
local function followed()
  if not (current and current:is_open()) then
    error("no session is open; use :Plato ask QUESTION, or :Plato watch", 0)
  end
  return current
end

---Follows the run that `find` returns, in place of the present session. If it throws, that one stays.
---@async
---@param find async fun(client: plato.Client): table
local function open(find)
  local session = Session.new(Workspace.current())
  local ok, run = pcall(find, session.client)
  if not ok then
    session:close()
    error(run, 0)
  end
  if current then
    current:close()
  end
  current = session
  session:follow(run)
end

---The editor's environment has the user's keys and tools; the daemon's may not.
---@return table<string, string>
local function environment()
  local env = vim.uv.os_environ()
  env.NVIM = nil -- Whoever knows this address can drive an editor.
  return env
end

---What the requests that start a run share. The lines are the buffer's, saved or not.
---@param range? plato.Range
---@return table
local function run_options(range)
  -- With a key, a request that is repeated after a restart starts no second run.
  local options = { env = environment(), attended = true, key = vim.base64.encode(assert(vim.uv.random(18))) }
  if range then
    local lines = vim.api.nvim_buf_get_lines(0, range.first - 1, range.last, true)
    local file = vim.fn.expand("%:.")
    local name = ("%s:%d-%d"):format(file ~= "" and file or "unnamed buffer", range.first, range.last)
    options.attachments = { { name = name, data = vim.base64.encode(table.concat(lines, "\n") .. "\n") } }
  end
  return options
end

---@async
---@param client plato.Client
---@param method string
---@param params table
---@return table
local function start(client, method, params)
  local run = client:call(method, params)
  for _, warning in ipairs(run.warnings or {}) do
    task.notify(warning, vim.log.levels.WARN)
  end
  return run
end

function commands.ask(question, range)
  if question == "" then
    error("what is the question? Use :Plato ask QUESTION", 0)
  end
  local params = run_options(range)
  params.question = question
  open(function(client)
    return start(client, "run/start", params)
  end)
end

function commands.say(message, range)
  if message == "" then
    error("what is the message? Use :Plato say MESSAGE", 0)
  end
  local session, params = followed(), run_options(range)
  params.message, params.session_id, params.when_busy = message, session.id, "steer"
  local run = start(session.client, "message/append", params)
  if run.queued_id then
    task.notify("the message joins the run at its next step")
  end
  if session:is_open() then
    session:follow(run)
  end
end

function commands.watch(id)
  open(function(client)
    local sessions = client:call("sessions/list", { prefix = id:lower(), limit = 2 }).sessions
    if #sessions == 0 then
      error(id == "" and "this workspace has no sessions yet; use :Plato ask QUESTION" or "no id starts with " .. id, 0)
    elseif id ~= "" and #sessions > 1 then
      error(("several ids start with %s; give more of it"):format(id), 0)
    end
    return sessions[1]
  end)
end

---@async
---@param params table
local function decide(params)
  local session, call = followed(), approval.on_screen()
  params.run_id, params.tool_call_id, params.env = call.run_id, call.tool_call_id, environment()
  session.client:call("approval/decide", params)
end

function commands.grant(words)
  if words == "auto" then
    local session = followed()
    local mode = approval.on_screen().allowed_in or error("no mode that this session can have allows this call", 0)
    decide({ decision = "grant" })
    session.client:call("session/mode", { session_id = session.id, mode = mode, env = environment() })
    return
  end
  local scope, number = words:match("^(.-)%s*(%d*)$")
  local params = { decision = "grant", remember = scope ~= "" and scope or nil }
  if number ~= "" then
    params.grant_rule = (approval.on_screen().grant_options or {})[tonumber(number)] or error("this call has no rule " .. number, 0)
  end
  decide(params)
end

function commands.deny(reason)
  decide({ decision = "deny", reason = reason ~= "" and reason or nil })
end

function commands.cancel()
  local session = followed()
  session.client:call("run/cancel", { run_id = session.run_id })
end

function commands.resume()
  local session = followed()
  start(session.client, "run/resume", { run_id = session.run_id, env = environment() })
end

function commands.retry()
  local session, params = followed(), run_options()
  params.run_id = session.run_id
  start(session.client, "run/retry", params)
end

function commands.diff()
  local session, parts = followed(), {}
  local changed = session.client:call("run/diff", { run_id = session.run_id })
  for _, file in ipairs(changed.files) do
    table.insert(parts, file.diff)
  end
  for _, file in ipairs(changed.not_covered or {}) do
    table.insert(parts, ("Not covered: %s: %s"):format(file.path, file.reason))
  end
  if #parts == 0 then
    return task.notify("this run has changed no files")
  end
  local pane = Pane.new("diff", "diff")
  pane:write(0, 0, text.exact(table.concat(parts, "\n")))
  pane:show("below")
end

---@param line string what follows :Plato
---@param range? plato.Range
function M.run(line, range)
  local name, argument = line:match("^%s*(%S*)%s*(.-)%s*$")
  task.spawn(function()
    local command = commands[name] or error("use :Plato with one of " .. table.concat(M.complete("", "Plato "), ", "), 0)
    command(argument, range)
  end)
end

---@param lead string the word that is being typed
---@param line string the whole command line
---@return string[]
function M.complete(lead, line)
  local words = line:match("Plato%s+grant%s+%S*$") and { "session", "workspace", "auto" }
    or line:match("Plato%s+%S*$") and vim.tbl_keys(commands)
    or {}
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
