local editor = require("editor")

local MARKUP_NAME_IR = 'define void @f() {\n"</script><b>":\n  ret void\n}'

return {
  {
    ":IrlensGraph opens an SVG that reflects buffer edits",
    function()
      local opened_svg ---@type string?
      ---@diagnostic disable-next-line: duplicate-set-field
      vim.ui.open = function(path)
        opened_svg = table.concat(vim.fn.readfile(path), "\n")
      end
      local function render_graph()
        opened_svg = nil
        vim.cmd("IrlensGraph")
        editor.wait_until("the SVG", function()
          return opened_svg
        end)
        return opened_svg or ""
      end
      editor.open_ir(MARKUP_NAME_IR)
      editor.move_cursor_to("ret")
      editor.assert_contains(render_graph(), "&lt;/script&gt;&lt;b&gt;")
      vim.fn.setline(2, "renamed:")
      editor.assert_contains(render_graph(), ">renamed<")
    end,
  },
  {
    ":IrlensFrame opens a floating window, and <CR> jumps to a value",
    function()
      editor.open_coroutine()
      editor.run_and_wait_for_window("IrlensFrame")
      editor.assert_equal(vim.api.nvim_win_get_config(0).relative, "editor")
      editor.move_cursor_to("%total")
      assert(
        vim.api.nvim_get_current_line():match("^ +%d+ +8 +%%total +2 "),
        editor.get_buffer_text()
      )
      editor.press_keys("<CR>")
      editor.assert_contains(vim.api.nvim_get_current_line(), "%total = alloca i64")

      editor.move_cursor_to("@main(")
      vim.cmd("IrlensFrame")
      editor.wait_for_message("not in a coroutine")
    end,
  },
  {
    "the code lens shows the frame",
    function()
      editor.open_coroutine()
      vim.fn.cursor(1, 1)
      local client = vim.lsp.get_clients({ name = "irlens" })[1]
      local params = { textDocument = vim.lsp.util.make_text_document_params() }
      local lenses = assert(client:request_sync("textDocument/codeLens", params, 30000)).result
      client:exec_cmd(lenses[1].command)
      editor.wait_until("the frame", function()
        return editor.get_buffer_text():find("resume function")
      end)
    end,
  },
  {
    ":IrlensPasses steps through a log and marks the pass that introduced a hazard",
    function()
      editor.open_fixture("hazard.passes.ll")
      editor.move_cursor_to("%slot = alloca")
      editor.run_and_wait_for_window("IrlensPasses")
      editor.assert_equal(vim.fn.line("$"), 3)
      editor.assert_equal(vim.fn.getline(2), "PromotePass")
      editor.assert_contains(vim.fn.getline(3), "CarelessPass  [introduces ")
      local before, after = editor.get_diff_texts()
      assert(before:find("alloca") and not after:find("alloca"))

      editor.press_keys("]p")
      editor.assert_equal(editor.get_diff_texts(), after)
      editor.press_keys("<CR>")
      editor.assert_contains(vim.api.nvim_get_current_line(), "%address")
      assert(vim.fn.line(".") > vim.fn.search("After CarelessPass", "nw"))
    end,
  },
  {
    ":IrlensOpt opens the log of a pipeline",
    function()
      vim.g.irlens_opt = "opt-22"
      editor.open_coroutine()
      editor.run_and_wait_for_window("IrlensOpt function(sroa,loop-rotate)")
      editor.wait_for_server()
      editor.move_cursor_to("%total = alloca")
      editor.run_and_wait_for_window("IrlensPasses")
      editor.assert_contains(editor.get_buffer_text(), "SROAPass\n")
      editor.assert_contains(editor.get_buffer_text(), "LoopRotatePass\n")
    end,
  },
  {
    ":IrlensOpt reports a missing executable, an invalid pipeline and cancellation",
    function()
      editor.open_ir(MARKUP_NAME_IR)
      vim.g.irlens_opt = "no-such-opt"
      vim.cmd("IrlensOpt sroa")
      editor.wait_for_message("cannot find no-such-opt")
      vim.g.irlens_opt = "opt-22"
      vim.cmd("IrlensOpt no-such-pass")
      editor.wait_for_message("unknown pass name 'no-such-pass'")
      vim.cmd("IrlensOpt sroa")
      vim.cmd("IrlensOpt")
      editor.wait_for_message("cancelled")
    end,
  },
}
