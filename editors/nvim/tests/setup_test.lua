local editor = require("editor")

--- Maps each TextMate scope to the Vim syntax groups that are accepted for it.
local SYNTAX_GROUPS_BY_SCOPE = {
  ["comment.block"] = "llvmComment",
  ["comment.line.semicolon"] = "llvmComment llvmCheck llvmRun",
  ["constant.character.escape"] = "llvmEscape",
  ["constant.language"] = "llvmConstant",
  ["constant.numeric"] = "llvmNumber",
  ["constant.other"] = "llvmConstant",
  ["entity.name.function"] = "llvmFunction",
  ["entity.name.label"] = "llvmLabel",
  ["entity.name.tag"] = "llvmMetadata",
  ["entity.name.type"] = "llvmType",
  ["keyword.control.directive"] = "llvmDirective",
  ["keyword.control.instruction"] = "llvmInstruction",
  ["keyword.other"] = "llvmKeyword",
  ["markup.heading"] = "llvmDump",
  ["storage.modifier"] = "llvmModifier",
  ["storage.type"] = "llvmType",
  ["string.quoted.double"] = "llvmString",
  ["string.regexp"] = "llvmRegex",
  ["support.function"] = "llvmIntrinsic",
  ["variable.other.constant"] = "llvmGlobal",
  ["variable.other.local"] = "llvmLocal",
  ["variable.other.property"] = "llvmField",
  ["variable.other.substitution"] = "llvmCapture llvmSubstitution",
}

--- Checks each `; ^^^ scope` line of the buffer against the line of IR above it.
---@return integer assertion_count
local function check_scopes()
  local source_row, assertion_count = 1, 0
  for row, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, false)) do
    local start_column, end_column, scope = line:match("^; *()%^+() (.*)%.llvm$")
    if scope then
      for column = start_column, end_column - 1 do
        local group = vim.fn.synIDattr(vim.fn.synID(source_row, column, 1), "name")
        local location = ("%s:%d:%d"):format(vim.fn.expand("%"), source_row, column)
        assert(
          vim.list_contains(vim.split(SYNTAX_GROUPS_BY_SCOPE[scope], " "), group),
          ("%s is %q, not %s"):format(location, group, scope)
        )
      end
      assertion_count = assertion_count + 1
    else
      source_row = row
    end
  end
  return assertion_count
end

return {
  {
    "a .ll file has the filetype llvm regardless of its content",
    function()
      for _, ir in ipairs({ "", "define void @f() {\n  ret void\n}", "%pair = type { i8, i8 }" }) do
        editor.open_ir(ir)
        editor.assert_equal(
          { vim.bo.filetype, vim.b.current_syntax, vim.bo.commentstring },
          { "llvm", "llvm", "; %s" }
        )
      end
    end,
  },
  {
    "the syntax passes the grammar's scope tests",
    function()
      for _, name in ipairs({ "ir.ll", "filecheck.ll" }) do
        vim.cmd.edit("grammar/tests/" .. name)
        assert(check_scopes() > 0)
      end
    end,
  },
  {
    ":checkhealth reports no errors or warnings",
    function()
      vim.cmd("silent checkhealth irlens")
      editor.assert_contains(editor.get_buffer_text(), "OK irlens ")
      editor.assert_contains(editor.get_buffer_text(), "OK The server is enabled")
      assert(
        not editor.get_buffer_text():find("ERROR") and not editor.get_buffer_text():find("WARNING"),
        editor.get_buffer_text()
      )
    end,
  },
  {
    "every command has help",
    function()
      local commands = vim.fn.getcompletion("Irlens", "command")
      assert(#commands > 0)
      for _, command in ipairs(commands) do
        vim.cmd.help(":" .. command)
        editor.assert_contains(vim.api.nvim_get_current_line(), "*:" .. command .. "*")
      end
    end,
  },
  {
    "a command in a non-IR buffer warns that no server is attached",
    function()
      vim.cmd("IrlensPreview")
      editor.wait_for_message("not attached")
    end,
  },
}
