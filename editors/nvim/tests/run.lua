-- Runs every *_test.lua in this directory. Each returns a list of { name, function }.
local test_directory = vim.fs.dirname(debug.getinfo(1, "S").source:sub(2))
package.path = test_directory .. "/?.lua;" .. package.path

local function run_tests()
  local editor = require("editor")
  local passed_count, failed_count = 0, 0
  for _, file in ipairs(vim.fn.glob(test_directory .. "/*_test.lua", false, true)) do
    for _, test in ipairs(dofile(file)) do
      editor.reset_state()
      local ok, traceback = xpcall(test[2], debug.traceback)
      io.stdout:write(("%s - %s\n"):format(ok and "ok" or "FAILED", test[1]))
      if ok then
        passed_count = passed_count + 1
      else
        failed_count = failed_count + 1
        io.stdout:write(traceback, "\nmessages: ", vim.inspect(editor.messages), "\n")
      end
    end
  end
  io.stdout:write(
    ("Neovim %s: %d passed, %d failed\n"):format(vim.version(), passed_count, failed_count)
  )
  return passed_count > 0 and failed_count == 0
end

-- Neovim keeps running after a script error, so every path must quit explicitly.
vim.schedule(function()
  local ok, result = xpcall(run_tests, debug.traceback)
  if not ok then
    io.stdout:write(tostring(result), "\n")
  end
  vim.cmd(ok and result and "qall!" or "cquit 1")
end)
