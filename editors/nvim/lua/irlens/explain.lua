--- :IrlensExplain
local server = require("irlens.server")
local view = require("irlens.view")

local M = {}

---@class irlens.Rule
---@field id string
---@field summary string

---@param client vim.lsp.Client
---@param rule_id string
local function open_rule_page(client, rule_id)
  server.send_request(client, "irlens/explain", { rule = rule_id }, function(markdown)
    local buffer = view.create_scratch_buffer("markdown")
    view.set_lines(buffer, vim.split(markdown, "\n"))
    vim.cmd.sbuffer(buffer)
    vim.bo.filetype = "markdown"
    vim.wo[0][0].linebreak = true
    view.set_keymap({ buffer }, "q", "Close the page", vim.cmd.close)
  end)
end

---@param rule_id string if empty, selects among the rules reported on this line, or else all
function M.run_command(rule_id)
  local client = server.get_attached_client()
  if not client then
    return
  elseif rule_id ~= "" then
    return open_rule_page(client, rule_id)
  end
  local is_reported = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(0, { lnum = vim.fn.line(".") - 1 })) do
    is_reported[diagnostic.code or ""] = true
  end
  server.send_request(client, "irlens/rules", vim.empty_dict(), function(rules)
    local reported_rules = vim.tbl_filter(function(rule)
      return is_reported[rule.id]
    end, rules)
    if #reported_rules == 1 then
      return open_rule_page(client, reported_rules[1].id)
    end
    vim.ui.select(#reported_rules > 0 and reported_rules or rules, {
      prompt = "Explain rule",
      ---@param item irlens.Rule
      format_item = function(item)
        return item.id .. ": " .. item.summary
      end,
    }, function(item)
      if item then
        open_rule_page(client, item.id)
      end
    end)
  end)
end

---@param prefix string
---@return string[]
function M.complete_rule_id(prefix)
  local client = vim.lsp.get_clients({ name = "irlens" })[1]
  ---@diagnostic disable-next-line: param-type-mismatch -- Only standard methods are declared.
  local response = client and client:request_sync("irlens/rules", vim.empty_dict(), 1000)
  local rule_ids = {}
  for _, rule in ipairs(response and response.result or {}) do
    if vim.startswith(rule.id, prefix) then
      table.insert(rule_ids, rule.id)
    end
  end
  return rule_ids
end

return M
