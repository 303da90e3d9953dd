// Tests of the graph, frame and pass history views, in a trusted workspace.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { createSuite } from "./suite.ts";
import { compileCoroutineFixture, FIXTURES_DIRECTORY, waitUntil } from "./workbench.ts";

const MARKUP_NAME = '"</script><b>"';

/** Generates a 1,000-block function: a chain whose blocks also branch to one exit block. */
function generateLargeFunction(): string {
  const formatBlock = (index: number) =>
    `step${index}:\n  br i1 %go, label %step${index + 1}, label %exit\n`;
  const blocks = Array.from({ length: 998 }, (_, index) => formatBlock(index)).join("");
  return `define void @large(i1 %go) {\n${blocks}step998:\n  ret void\nexit:\n  ret void\n}\n`;
}

const coroutineIr = compileCoroutineFixture();
const hazardLog = readFileSync(`${FIXTURES_DIRECTORY}/hazard.passes.ll`, "utf8");
const { workbench, defineTest } = createSuite(true, () => ({
  // One copy per test that edits the file.
  ...Object.fromEntries(["graph.ll", "frame.ll", "drain.ll"].map((name) => [name, coroutineIr])),
  "hazard.passes.ll": hazardLog,
  "names.ll": hazardLog
    .slice(hazardLog.indexOf("\n;"), hazardLog.indexOf("*** IR Dump After"))
    .replaceAll("resumed", MARKUP_NAME)
    .replaceAll("%slot", '%"<b>slot"'),
  "large.ll": generateLargeFunction(),
  "slow-opt.sh": '#!/bin/sh\n[ "$1" = --version ] || exec sleep 100\n',
}));

async function openView(command: string, file: string, text: string): Promise<void> {
  await workbench.openFile(file);
  await workbench.goToLine(workbench.findLineNumber(file, text));
  await workbench.runCommand(`irlens: ${command}`);
}

function writeSettings(settings: object): void {
  workbench.writeFile(".vscode/settings.json", JSON.stringify(settings));
}

async function runPasses(executable: string, pipeline: string): Promise<void> {
  const { page } = workbench;
  const quickInput = page.locator(".quick-input-widget");
  writeSettings({ "irlens.opt.path": executable });
  // VS Code reloads settings asynchronously; until then the prompt shows the previous path.
  await waitUntil(async () => {
    if (await quickInput.isVisible()) await quickInput.locator("input[type=text]").press("Escape");
    await workbench.runCommand("irlens: Run LLVM Passes...");
    await quickInput.locator(".quick-input-title", { hasText: "Run LLVM Passes" }).waitFor();
    assert(
      (await quickInput.innerText()).includes(`/${basename(executable)},`),
      `${executable} is not in the prompt`,
    );
  });
  await quickInput.locator("input[type=text]").fill(pipeline);
  await page.keyboard.press("Enter");
}

defineTest(
  "the graph tracks the cursor and edits, highlights a finding's path, and reveals blocks",
  async () => {
    const { page, webview } = workbench;
    await openView("Show Control-Flow Graph", "graph.ll", "while.cond:");
    await webview.locator(".block.current.loop", { hasText: "while.cond" }).waitFor();

    await webview.locator(".findings button", { hasText: "rotate-in-coroutine" }).click();
    await webview.locator(".block.highlighted.suspend", { hasText: "await.suspend" }).waitFor();
    assert((await webview.locator(".edge.highlighted").count()) > 1);
    await workbench.saveThemeScreenshots("graph");

    await webview.locator(".name", { hasText: "await.ready" }).click();
    await workbench.waitForCursorLine(workbench.findLineNumber("graph.ll", "await.ready:"));
    await webview.locator(".block.current", { hasText: "await.ready" }).waitFor();
    await page.keyboard.insertText("inserted:\nunreachable\n");
    await webview.locator(".name", { hasText: "inserted" }).waitFor();
  },
);

defineTest("the frame shows what is live across each suspend, and updates on edits", async () => {
  const { page, webview } = workbench;
  await workbench.openFile("frame.ll");
  await workbench.goToLine(workbench.findLineNumber("frame.ll", "%name1 = alloca"));
  await page.locator(".codelens-decoration a", { hasText: "Frame" }).click();
  const totalRow = webview.locator("tr", { hasText: "%total" });
  await totalRow.getByRole("button").click();
  assert.equal(await totalRow.locator(".live").count(), 1);
  const line = workbench.findLineNumber("frame.ll", "%total = alloca");
  await workbench.waitForCursorLine(line);
  await workbench.saveThemeScreenshots("frame");

  await workbench.goToLine(line, "  %total = alloca i64".length + 1);
  await page.keyboard.insertText(", i32 100");
  await totalRow.locator(".number", { hasText: /^800$/ }).waitFor();
});

defineTest("markup in a name is escaped", async () => {
  const { webview } = workbench;
  await openView("Show Control-Flow Graph", "names.ll", "entry:");
  await webview.locator(".name", { hasText: MARKUP_NAME }).waitFor();
  assert.equal(await webview.locator("b").count(), 0);
  await openView("Show Coroutine Frame", "names.ll", "entry:");
  await webview.getByRole("button", { name: '%"<b>slot"' }).waitFor();
  assert.equal(await webview.locator("b").count(), 0);
  assert.deepEqual(workbench.webviewErrors, []);
});

defineTest("a graph of 1,000 blocks can be searched and zoomed", async () => {
  const { webview } = workbench;
  await openView("Show Control-Flow Graph", "large.ll", "step0:");
  await webview.getByText("1000 blocks").waitFor();
  await webview.getByRole("searchbox").fill("step777");
  const name = webview.locator(".match .name", { hasText: "step777" });
  const getWidth = async () => (await name.boundingBox())?.width ?? 0;
  const initialWidth = await getWidth();
  await webview.getByTitle("Zoom in").click();
  assert((await getWidth()) > initialWidth);
  await name.click();
  await workbench.waitForCursorLine(workbench.findLineNumber("large.ll", "step777:"));
  await workbench.saveScreenshot("large");
});

defineTest(
  "each pass opens as a diff, and the pass that introduces a hazard is marked",
  async () => {
    const { page } = workbench;
    await openView("Show Passes", "hazard.passes.ll", "%slot = alloca");
    const getPassRow = (text: string) =>
      page.locator('.sidebar [role=treeitem][aria-level="1"]', { hasText: text });
    await getPassRow("CarelessPass").getByText("introduces").waitFor();
    assert.equal(await getPassRow("DCEPass").count(), 0);
    await getPassRow("PromotePass").click();
    await page.locator(".tab.active", { hasText: "PromotePass (1 of 2)" }).waitFor();
    await page.locator(".editor-actions").getByRole("button", { name: "Next Pass" }).click();
    await page.locator(".tab.active", { hasText: "CarelessPass (2 of 2)" }).waitFor();
    await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
    await workbench.saveScreenshot("hazard");

    await getPassRow("CarelessPass").hover();
    await getPassRow("CarelessPass").getByRole("button", { name: "Go to Dump" }).click();
    const bannerLine = workbench.findLineNumber("hazard.passes.ll", "After CarelessPass");
    await workbench.waitForCursorLine(bannerLine + 1);
    await workbench.goToLine(bannerLine, "*** IR Dump After ".length + 1);
    await page.keyboard.insertText("Very");
    await workbench.goToLine(bannerLine + 1);
    await getPassRow("VeryCarelessPass").waitFor();
  },
);

defineTest("Run LLVM Passes opens the log, reports errors, and can be cancelled", async () => {
  const { page } = workbench;
  await workbench.openFile("drain.ll");
  await workbench.goToLine(workbench.findLineNumber("drain.ll", "while.cond:"));
  await runPasses("opt-22", "no-such-pass");
  await workbench.waitForNotification("unknown pass name 'no-such-pass'");
  await workbench.runCommand("Notifications: Clear All Notifications");
  await runPasses(
    "opt-22",
    "function(sroa,loop-rotate,simplifycfg,early-cse,instcombine),cgscc(coro-split)",
  );
  await page.locator(".sidebar .monaco-list-row", { hasText: "LoopRotatePass" }).click();
  await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await workbench.saveThemeScreenshots("passes");

  await workbench.openFile("drain.ll");
  await runPasses("./slow-opt.sh", "sroa");
  const progress = await workbench.waitForNotification("opt -passes=sroa");
  await progress.getByRole("button", { name: "Cancel" }).click();
  await progress.waitFor({ state: "hidden" });

  await workbench.openFile("drain.ll");
  await runPasses("./no-opt", "sroa");
  await workbench.waitForNotification(/no-opt: no such file/);
});

defineTest("a server startup failure is reported", async () => {
  writeSettings({ "irlens.server.path": "./no-irlens" });
  await workbench.waitForNotification(/cannot start its server, .*no-irlens: no such file/);
});
