local editor = require("editor")

local EXPECTED_OUTPUT = "queue: 3 pending\nqueue: 2 pending\nqueue: 1 pending\nqueue: 6 in all\n"
local PREHEADER_LABEL = "while.body.lr.ph:"

return {
  {
    "a coroutine's blocked hoist is a warning that the hover explains",
    function()
      local warning = editor.open_coroutine()
      editor.assert_equal(warning.severity, vim.diagnostic.severity.WARN)
      editor.assert_contains(vim.api.nvim_get_current_line(), "@llvm.threadlocal.address")
      editor.assert_equal(vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }), {})

      editor.press_keys("K")
      local window = editor.wait_until("the hover", function()
        return vim.b.lsp_floating_preview
      end)
      local hover = editor.get_buffer_text(vim.api.nvim_win_get_buf(window))
      for _, expected in ipairs({
        "Rotate loop",
        "%while.cond",
        "@pending",
        "another thread",
        "rotate-in-coroutine",
      }) do
        editor.assert_contains(hover, expected)
      end
    end,
  },
  {
    "the rotated coroutine compiles and produces the same output",
    function()
      editor.open_coroutine()
      local before = editor.get_buffer_text()
      editor.assert_equal(editor.compile_and_run(before), EXPECTED_OUTPUT)

      editor.stub_selection("Rotate loop")
      editor.press_keys("gra")
      editor.wait_until("the edit", function()
        return editor.get_buffer_text() ~= before
      end)
      editor.assert_contains(editor.get_buffer_text(), PREHEADER_LABEL)
      editor.assert_equal(editor.compile_and_run(editor.get_buffer_text()), EXPECTED_OUTPUT)
    end,
  },
  {
    ":IrlensPreview changes nothing until it is accepted",
    function()
      editor.open_coroutine()
      local original_text = editor.get_buffer_text()
      editor.stub_selection("Rotate loop")
      editor.run_and_wait_for_window("IrlensPreview")
      local before, after = editor.get_diff_texts()
      editor.assert_equal(before, original_text)
      editor.assert_contains(after, PREHEADER_LABEL)
      editor.press_keys("q")
      editor.assert_equal(editor.get_buffer_text(), original_text)

      editor.run_and_wait_for_window("IrlensPreview")
      editor.press_keys("<CR>")
      editor.assert_equal(editor.get_buffer_text(), after)
    end,
  },
  {
    "a preview is not applied to a buffer that has changed",
    function()
      editor.open_coroutine()
      local source_buffer = vim.api.nvim_get_current_buf()
      editor.stub_selection("Rotate loop")
      editor.run_and_wait_for_window("IrlensPreview")
      vim.api.nvim_buf_set_lines(source_buffer, 0, 0, false, { "; a new line" })
      local edited_text = editor.get_buffer_text(source_buffer)
      editor.press_keys("<CR>")
      editor.wait_for_message("the buffer has changed")
      editor.assert_equal(editor.get_buffer_text(source_buffer), edited_text)
    end,
  },
  {
    "a changed setting takes effect in the server",
    function()
      local warning = editor.open_coroutine()
      local client = vim.lsp.get_clients({ name = "irlens" })[1]
      local function set_rule_severities(rules)
        client.settings = { irlens = { rules = rules } }
        client:notify("workspace/didChangeConfiguration", { settings = client.settings })
      end
      set_rule_severities({ [warning.code] = "hint" })
      -- Neovim 0.11 pulls diagnostics again only after an edit.
      vim.fn.append(vim.fn.line("$"), "")
      editor.wait_until("the hint", function()
        return vim.diagnostic.get(
          0,
          { lnum = warning.lnum, severity = vim.diagnostic.severity.HINT }
        )[1]
      end)
      set_rule_severities(vim.empty_dict())
    end,
  },
  {
    ":IrlensExplain shows the page of a rule on the line",
    function()
      editor.open_coroutine()
      editor.assert_equal(
        vim.fn.getcompletion("IrlensExplain rotate-in-co", "cmdline"),
        { "rotate-in-coroutine" }
      )
      editor.stub_selection("rotate-in")
      editor.run_and_wait_for_window("IrlensExplain")
      editor.assert_contains(vim.fn.getline(1), "rotate-in-coroutine")
      editor.assert_equal(vim.bo.filetype, "markdown")
      editor.press_keys("q")
      vim.cmd("IrlensExplain no-such-rule")
      editor.wait_for_message("no-such-rule")
    end,
  },
}
