--- :IrlensPasses
local server = require("irlens.server")
local view = require("irlens.view")

local M = {}

---@class irlens.PassStep
---@field pass string
---@field range lsp.Range range of the function's dump after this pass
---@field introduced { code: string, message: string, range: lsp.Range }[]

---@class irlens.PassHistory
---@field function string
---@field steps irlens.PassStep[] steps[1] is the function's first dump in the log
---@field current integer 0-based index of the step at the cursor

---@param step irlens.PassStep
---@return string
local function format_step_label(step)
  local rule_ids = vim.tbl_map(function(finding)
    return finding.code
  end, step.introduced)
  return #rule_ids == 0 and step.pass
    or ("%s  [introduces %s]"):format(step.pass, table.concat(rule_ids, ", "))
end

--- Each dump renumbers metadata and attribute groups, which would add noise to the diff.
---@param step irlens.PassStep
---@return string[]
local function get_normalized_lines(step)
  return vim.tbl_map(function(line)
    return (line:gsub("([ ({][!#])%d+", "%1N"))
  end, vim.fn.getline(step.range.start.line + 1, step.range["end"].line + 1) --[[@as string[] ]])
end

---@param history irlens.PassHistory
---@param client vim.lsp.Client
local function open_pass_history(history, client)
  local steps, log_window = history.steps, vim.api.nvim_get_current_win()
  if #steps < 2 then
    return server.show_warning("no pass in this log changed " .. history["function"])
  end
  -- Read now: the log may be edited while the diff is open.
  local step_lines = vim.tbl_map(get_normalized_lines, steps)

  local diff = view.open_diff()
  local list_buffer = view.create_scratch_buffer("")
  view.set_lines(list_buffer, vim.tbl_map(format_step_label, steps))
  local list_window = vim.api.nvim_open_win(
    list_buffer,
    true,
    { win = -1, split = "below", height = math.min(#steps, 8) + 1 }
  )
  vim.cmd.diffoff()
  vim.wo[list_window][0].cursorline = true
  view.set_title(
    list_window,
    history["function"] .. "   ]p next   [p previous   <CR> go to the log   q close"
  )
  local namespace = vim.api.nvim_create_namespace("irlens")
  for index, step in ipairs(steps) do
    if #step.introduced > 0 then
      vim.api.nvim_buf_set_extmark(
        list_buffer,
        namespace,
        index - 1,
        0,
        { line_hl_group = "DiagnosticWarn" }
      )
    end
  end

  local current_index = 0
  ---@param index integer
  local function show_step(index)
    index = math.max(1, math.min(index, #steps))
    if index == current_index then
      return
    end
    current_index = index
    local previous_index = math.max(1, index - 1)
    view.set_lines(diff.before.buffer, step_lines[previous_index])
    view.set_lines(diff.after.buffer, step_lines[index])
    view.set_title(diff.before.window, "Before")
    view.set_title(
      diff.after.window,
      ("%d/%d %s"):format(index - 1, #steps - 1, format_step_label(steps[index]))
    )
    view.show_first_change(diff)
    vim.api.nvim_win_set_cursor(list_window, { index, 0 })
  end

  local buffers = { diff.before.buffer, diff.after.buffer, list_buffer }
  view.set_keymap({ list_buffer }, "q", "Close the diff", diff.close)
  for key, direction in pairs({ ["]p"] = 1, ["[p"] = -1 }) do
    view.set_keymap(buffers, key, "Step through the passes", function()
      show_step(current_index + direction * vim.v.count1)
    end)
  end
  view.set_keymap(buffers, "<CR>", "Go to the log", function()
    local step = steps[current_index]
    diff.close()
    view.jump_to_position(
      log_window,
      (step.introduced[1] or step).range.start,
      client.offset_encoding
    )
  end)
  vim.api.nvim_create_autocmd("CursorMoved", {
    buffer = list_buffer,
    callback = function()
      show_step(vim.fn.line("."))
    end,
  })
  show_step(math.max(2, history.current + 1))
end

function M.run_command()
  server.request_at_cursor(
    "irlens/passes",
    "the cursor is not in a function of a pass log",
    open_pass_history
  )
end

return M
