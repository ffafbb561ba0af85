-- The window that shows a call which waits. Only what it shows can be granted.
local Pane = require("plato.pane")
local text = require("plato.text")

---An `approval_requested` event.
---@class plato.Approval
---@field run_id string
---@field tool_call_id string
---@field tool_name string
---@field effect string
---@field reason string
---@field approval_preview? string
---@field diff_preview? string
---@field grant? string
---@field grant_options? string[]
---@field allowed_in? string

local M = {}

local RETRY_MS = 50

local pending ---@type plato.Approval?
local drawn ---@type plato.Approval?
local pane ---@type plato.Pane?

---@param approval plato.Approval
---@return string
local function describe(approval)
  local lines = {
    ("Allow %s (%s)? %s"):format(approval.tool_name, approval.effect, approval.reason),
    "gy or :Plato grant · gn or :Plato deny [REASON]",
  }
  for number, rule in ipairs(approval.grant_options or { approval.grant }) do
    local offer = rule == approval.grant and ":Plato grant session, or workspace, also saves: "
      or (":Plato grant session %d, or workspace %d, allows all that matches: "):format(number, number)
    table.insert(lines, offer .. rule)
  end
  if approval.allowed_in then
    table.insert(lines, ":Plato grant auto also stops asking inside the sandbox for this session")
  end
  for _, member in ipairs({ "approval_preview", "diff_preview" }) do
    if approval[member] then
      table.insert(lines, "\n" .. approval[member])
    end
  end
  return text.exact(table.concat(lines, "\n"))
end

local function draw()
  if drawn == pending then
    return
  end
  -- Not while a command is being typed: it may be a grant that is meant for the call before.
  if vim.fn.mode() == "c" or vim.fn.getcmdwintype() ~= "" then
    vim.defer_fn(draw, RETRY_MS)
    return
  end
  if pane then
    pane:close()
  end
  drawn, pane = pending, nil
  if pending then
    pane = Pane.new("approval", pending.diff_preview and "diff" or "text")
    pane:write(0, 0, describe(pending))
    vim.keymap.set("n", "gy", "<Cmd>Plato grant<CR>", { buffer = pane.buf, desc = "Grant this call" })
    vim.keymap.set("n", "gn", "<Cmd>Plato deny<CR>", { buffer = pane.buf, desc = "Deny this call" })
    pane:show("below")
  end
end

---Shows a call, or with nil withdraws the one that is shown.
---@param approval? plato.Approval
function M.set(approval)
  pending = approval
  draw()
end

---The call that the user is looking at. If another waits, it shows that one and throws.
---@return plato.Approval
function M.on_screen()
  if not pending then
    error("no call waits for approval here", 0)
  end
  if drawn ~= pending or not (pane and pane:visible()) then
    drawn = nil
    draw()
    error("read the call that waits, then answer again", 0)
  end
  return pending
end

return M
