--- :IrlensGraph
local server = require("irlens.server")

local M = {}

---@param output_path string path of the SVG; if empty, a temporary file is written and opened
function M.run_command(output_path)
  server.request_at_cursor("irlens/graph", "the cursor is not in a function's body", function(graph)
    local path = output_path ~= "" and vim.fs.normalize(output_path) or vim.fn.tempname() .. ".svg"
    if not pcall(vim.fn.writefile, vim.split(graph.svg, "\n"), path) then
      return server.show_warning("cannot write " .. path)
    end
    if output_path ~= "" then
      return vim.notify("irlens: wrote " .. path)
    end
    local _, open_error = vim.ui.open(path)
    if open_error then
      server.show_warning(("wrote %s but cannot open it: %s"):format(path, open_error))
    end
  end)
end

return M
