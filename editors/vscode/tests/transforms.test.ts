// Tests of diagnostics and transforms, in an untrusted workspace that sets executable paths.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createSuite } from "./suite.ts";
import { compileCoroutineFixture, waitUntil } from "./workbench.ts";

const PREHEADER_LABEL = "while.body.lr.ph:";
/** A hint that the workspace settings raise, which is allowed in an untrusted workspace. */
const RAISED_RULE = "hoist-invariant-in-coroutine";
const coroutineIr = compileCoroutineFixture();

const { workbench, defineTest } = createSuite(false, (workspaceDirectory) => ({
  "drain.ll": coroutineIr,
  "restart.ll": coroutineIr,
  "untrusted.sh": `#!/bin/sh\ntouch '${workspaceDirectory}/executed'\n`,
  ".vscode/settings.json": JSON.stringify({
    "editor.fontSize": 17,
    "irlens.rules": { [RAISED_RULE]: "info" },
    "irlens.server.path": `${workspaceDirectory}/untrusted.sh`,
    "irlens.opt.path": `${workspaceDirectory}/untrusted.sh`,
  }),
}));

async function openAtWarning(file = "drain.ll"): Promise<void> {
  await workbench.openFile(file);
  await workbench.goToLine(workbench.findLineNumber(file, "while.cond:") + 1, 10);
  await workbench.page.locator(".squiggly-warning").first().waitFor();
  // Inlay hints close a hover when they arrive.
  await workbench.page
    .getByText(/depth.1/)
    .first()
    .waitFor();
  // VS Code requests code actions when the cursor moves.
  await workbench.page.keyboard.press("Home");
}

async function selectCodeAction(title: string): Promise<void> {
  const { page } = workbench;
  await page.locator(".lightBulbWidget:visible").waitFor();
  const row = page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
  // VS Code cancels the menu's request if the lightbulb's request immediately follows it.
  await waitUntil(async () => {
    if (!(await row.isVisible())) await page.keyboard.press("Control+.");
    await row.waitFor({ timeout: 5000 });
  });
  await workbench.saveScreenshot("lightbulb");
  // The menu ignores the pointer until it has moved.
  await row.hover({ force: true });
  await row.click();
}

defineTest("a blocked hoist is a warning that the hover explains", async () => {
  const { page } = workbench;
  await openAtWarning();
  // A hover closes when late decorations, such as inlay hints, arrive.
  await waitUntil(async () => {
    await page.mouse.move(0, 0);
    await page
      .locator(".squiggly-warning")
      .first()
      .hover({ force: true, position: { x: 60, y: 8 } });
    const hover = page.locator(".monaco-hover:visible", { hasText: "@pending" });
    await hover.waitFor({ timeout: 5000 });
    await workbench.saveScreenshot("hover", { x: 48, y: 190, width: 1000, height: 392 });
    const text = await hover.innerText({ timeout: 1000 });
    for (const expected of [
      "Rotate loop",
      "%while.cond",
      "another thread",
      "irlens(rotate-in-coroutine)",
    ]) {
      assert(text.includes(expected), expected);
    }
    assert(text.includes(`irlens(${RAISED_RULE})`));
  });
});

defineTest("a rule's page opens beside the editor", async () => {
  await openAtWarning();
  await workbench.runCommand("irlens: Explain Rule...");
  await workbench.selectQuickPickItem("rotate-in-coroutine");
  await workbench.webview.locator("h1", { hasText: "rotate-in-coroutine" }).waitFor();
  await workbench.saveScreenshot("rule");
});

defineTest("a transform is previewed as a diff, and then applied", async () => {
  const { page } = workbench;
  await openAtWarning();
  await selectCodeAction("Preview a transform");
  await page.locator(".quick-input-title", { hasText: "Preview Transform" }).waitFor();
  await workbench.selectQuickPickItem("Rotate loop");
  await page.locator(".monaco-diff-editor.side-by-side .line-insert").first().waitFor();
  await workbench.saveScreenshot("preview");
  assert.equal(workbench.readFile("drain.ll"), coroutineIr);

  await page.getByRole("button", { name: "Apply Previewed Transform" }).click();
  await waitUntil(() => assert(workbench.readFile("drain.ll").includes(PREHEADER_LABEL)));
  await page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
});

defineTest("after a restart, the lightbulb applies a transform", async () => {
  await workbench.runCommand("irlens: Restart Server");
  await workbench.runCommand("irlens: Show Status");
  await workbench.waitForNotification(/irlens.* running .*server.irlens/);
  await openAtWarning("restart.ll");
  await selectCodeAction("Rotate loop");
  await waitUntil(() => assert(workbench.readFile("restart.ll").includes(PREHEADER_LABEL)));
});

defineTest("an untrusted workspace runs neither its configured executables nor opt", async () => {
  await workbench.runCommand("irlens: Run LLVM Passes...");
  await workbench.waitForNotification("only in a trusted workspace");
  assert(!existsSync(`${workbench.workspaceDirectory}/executed`));
});
