--- Scratch buffers and side-by-side diffs.
local M = {}

--- Replaces the lines of `buffer` and leaves it unmodifiable.
---@param buffer integer
---@param lines string[]
function M.set_lines(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

--- Creates a buffer that is wiped when hidden. It has no filetype, so no server attaches.
---@param syntax string
---@return integer
function M.create_scratch_buffer(syntax)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].syntax = syntax
  return buffer
end

---@param buffers integer[]
---@param key string
---@param description string
---@param callback fun()
function M.set_keymap(buffers, key, description, callback)
  for _, buffer in ipairs(buffers) do
    vim.keymap.set("n", key, callback, { buffer = buffer, nowait = true, desc = description })
  end
end

--- Sets 'winbar' to `text`. Escapes `%`, which would otherwise start a statusline item.
---@param window integer
---@param text string
function M.set_title(window, text)
  vim.wo[window][0].winbar = text:gsub("%%", "%%%%")
end

--- Moves the cursor of `window` to `position` and adds a jumplist entry.
---@param window integer
---@param position lsp.Position
---@param encoding "utf-8"|"utf-16"|"utf-32"
function M.jump_to_position(window, position, encoding)
  vim.api.nvim_set_current_win(window)
  local row = math.min(position.line + 1, vim.api.nvim_buf_line_count(0))
  local column = vim.str_byteindex(vim.fn.getline(row), encoding, position.character, false)
  vim.cmd("normal! m'")
  vim.api.nvim_win_set_cursor(window, { row, column })
  vim.cmd("normal! zv")
end

---@class irlens.Pane
---@field buffer integer
---@field window integer

---@class irlens.Diff
---@field before irlens.Pane
---@field after irlens.Pane
---@field close fun() closes the tab and returns to the window that it was opened from

--- Opens a tab with two empty panes in diff mode.
---@return irlens.Diff
function M.open_diff()
  local previous_window = vim.api.nvim_get_current_win()
  ---@param split_modifier string
  ---@return irlens.Pane
  local function open_pane(split_modifier)
    local buffer = M.create_scratch_buffer("llvm")
    vim.cmd(("%s sbuffer %d"):format(split_modifier, buffer))
    vim.cmd.diffthis()
    return { buffer = buffer, window = vim.api.nvim_get_current_win() }
  end
  local before, after = open_pane("tab"), open_pane("rightbelow vertical")
  local function close_diff()
    vim.cmd.tabclose()
    if vim.api.nvim_win_is_valid(previous_window) then
      vim.api.nvim_set_current_win(previous_window)
    end
  end
  M.set_keymap({ before.buffer, after.buffer }, "q", "Close the diff", close_diff)
  return { before = before, after = after, close = close_diff }
end

--- Recomputes `diff` after its buffers changed, and scrolls to its first hunk.
---@param diff irlens.Diff
function M.show_first_change(diff)
  vim.api.nvim_win_call(diff.after.window, function()
    vim.cmd.diffupdate()
    vim.cmd("silent! normal! gg]czz")
  end)
end

return M
