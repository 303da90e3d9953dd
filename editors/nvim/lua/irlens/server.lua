--- Locates the server executable and sends requests.
local M = {}

--- Returns `irlens` if it is on PATH, or else the release build in the plugin's checkout.
---@return string
function M.find_executable()
  local module_directory = vim.fs.dirname(debug.getinfo(1, "S").source:sub(2))
  local release_build = vim.fs.normalize(module_directory .. "/../../../../target/release/irlens")
  if vim.fn.executable("irlens") == 0 and vim.fn.executable(release_build) == 1 then
    return release_build
  end
  return "irlens"
end

---@param message string
function M.show_warning(message)
  vim.notify("irlens: " .. message, vim.log.levels.WARN)
end

--- Returns the client of the current buffer, and shows a warning if there is none.
---@return vim.lsp.Client?
function M.get_attached_client()
  local client = vim.lsp.get_clients({ name = "irlens", bufnr = 0 })[1]
  if not client then
    M.show_warning("the server is not attached to this buffer; see :checkhealth irlens")
  end
  return client
end

--- Sends a request. On an error, shows a warning and does not call `on_result`.
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param on_result fun(result: any)
function M.send_request(client, method, params, on_result)
  ---@diagnostic disable-next-line: param-type-mismatch -- Only standard methods are declared.
  client:request(method, params, function(response_error, result)
    if response_error then
      M.show_warning(response_error.message)
    else
      on_result(result)
    end
  end, vim.api.nvim_get_current_buf()) -- With 0, Neovim would not send pending edits first.
end

--- Sends a request for the cursor position. Shows `no_result_message` if the result is nil.
---@param method string
---@param no_result_message string
---@param on_result fun(result: any, client: vim.lsp.Client)
function M.request_at_cursor(method, no_result_message, on_result)
  local client = M.get_attached_client()
  if not client then
    return
  end
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  M.send_request(client, method, params, function(result)
    if result then
      on_result(result, client)
    else
      M.show_warning(no_result_message)
    end
  end)
end

return M
