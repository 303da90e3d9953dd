--- :IrlensPreview
local server = require("irlens.server")
local view = require("irlens.view")

local M = {}

---@param edit lsp.WorkspaceEdit an edit of one document
---@return lsp.TextEdit[]
local function get_text_edits(edit)
  if edit.documentChanges then
    return edit.documentChanges[1].edits
  end
  local _, edits = next(edit.changes or {})
  return edits or {}
end

---@param source_buffer integer
---@param action lsp.CodeAction
---@param encoding "utf-8"|"utf-16"|"utf-32"
---@param warn_if_stale fun(): boolean
local function open_preview(source_buffer, action, encoding, warn_if_stale)
  local lines = vim.api.nvim_buf_get_lines(source_buffer, 0, -1, false)
  local diff = view.open_diff()
  view.set_lines(diff.before.buffer, lines)
  vim.api.nvim_buf_set_lines(diff.after.buffer, 0, -1, false, lines)
  -- apply_text_edits mutates its argument, and <CR> reuses the edits.
  vim.lsp.util.apply_text_edits(
    vim.deepcopy(get_text_edits(action.edit)),
    diff.after.buffer,
    encoding
  )
  vim.bo[diff.after.buffer].modifiable = false
  view.set_title(diff.before.window, "Before")
  view.set_title(diff.after.window, action.title .. "   <CR> apply   q close")
  view.show_first_change(diff)
  view.set_keymap(
    { diff.before.buffer, diff.after.buffer },
    "<CR>",
    "Apply the transform",
    function()
      diff.close()
      if not warn_if_stale() then
        vim.lsp.util.apply_text_edits(get_text_edits(action.edit), source_buffer, encoding)
      end
    end
  )
end

function M.run_command()
  local client = server.get_attached_client()
  if not client then
    return
  end
  local source_buffer, initial_changedtick = vim.api.nvim_get_current_buf(), vim.b.changedtick
  local function warn_if_stale()
    local is_stale = not vim.api.nvim_buf_is_loaded(source_buffer)
      or vim.b[source_buffer].changedtick ~= initial_changedtick
    if is_stale then
      server.show_warning("the buffer has changed; preview the transform again")
    end
    return is_stale
  end

  ---@param action lsp.CodeAction?
  local function preview_action(action)
    if not action or warn_if_stale() then
      return
    elseif action.edit then
      return open_preview(source_buffer, action, client.offset_encoding, warn_if_stale)
    end
    server.send_request(client, "codeAction/resolve", action, function(resolved_action)
      if resolved_action.edit then
        return preview_action(resolved_action)
      end
      server.show_warning(
        resolved_action.disabled and resolved_action.disabled.reason
          or "the transform changes nothing"
      )
    end)
  end

  local params = vim.lsp.util.make_range_params(0, client.offset_encoding) --[[@as table]]
  params.context = { diagnostics = {}, only = { "refactor.rewrite" } }
  server.send_request(client, "textDocument/codeAction", params, function(all_actions)
    ---@type lsp.CodeAction[]
    local actions = vim.tbl_filter(function(action)
      return not action.disabled
    end, all_actions or {})
    if #actions == 0 then
      return server.show_warning("no transform applies here; hover to see why")
    end
    vim.ui.select(actions, {
      prompt = "Preview transform",
      format_item = function(action)
        return action.title
      end,
    }, preview_action)
  end)
end

return M
