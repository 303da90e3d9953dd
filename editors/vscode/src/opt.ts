import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { finished } from "node:stream/promises";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { formatError } from "./errors";
import { findOnPath, getConfiguredExecutable } from "./executables";

/** Length of the stderr prefix that is stored for the error message. */
const MAX_STDERR_PREFIX_CHARS = 600;
/** VS Code does not expose larger documents to extensions. */
const MAX_DOCUMENT_BYTES = 50 * 1024 * 1024;

/** "Run LLVM Passes": runs the user's `opt` on the active document. */
export class OptRunner implements vscode.Disposable {
  /** Temporary directory of the pass logs; removed when the window closes. */
  private logDirectory: string | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  async runPasses(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    if (!vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage("irlens runs opt only in a trusted workspace.");
      return;
    }
    const executable = getConfiguredExecutable("opt.path") ?? findInstalledOpt();
    if (!executable)
      return showError("opt was not found on PATH. Install LLVM, or set irlens.opt.path.");
    const pipeline = await vscode.window.showInputBox({
      title: "Run LLVM Passes",
      prompt: `The value of -passes for ${executable}, such as function(sroa,loop-rotate)`,
      value: this.context.workspaceState.get("pipeline", "default<O2>"),
      ignoreFocusOut: true,
    });
    if (!pipeline?.trim()) return;
    await this.context.workspaceState.update("pipeline", pipeline);

    this.logDirectory ??= mkdtempSync(path.join(tmpdir(), "irlens-"));
    const logName = `${path.parse(editor.document.fileName).name}.passes.ll`;
    const logPath = path.join(mkdtempSync(path.join(this.logDirectory, "run-")), logName);
    const abortController = new AbortController();
    const progressOptions = {
      location: vscode.ProgressLocation.Notification,
      title: `opt -passes=${pipeline}`,
      cancellable: true,
    };
    try {
      const result = await vscode.window.withProgress(progressOptions, (progress, token) => {
        token.onCancellationRequested(() => abortController.abort());
        const onDump = (passName: string) => progress.report({ message: passName });
        return runOpt({
          executable,
          pipeline,
          ir: editor.document.getText(),
          logPath,
          signal: abortController.signal,
          onDump,
        });
      });
      if (result.hasDumps) await openPassLog(logPath, editor);
      if (result.failed) {
        showError(
          `${executable} failed: ${result.hasDumps ? "the pass log is incomplete." : result.stderrPrefix}`,
        );
      } else if (!result.hasDumps) {
        showError("The pipeline ran no passes.");
      }
    } catch (error) {
      if (!abortController.signal.aborted)
        showError(`irlens cannot run ${executable}: ${formatError(error)}`);
    }
  }

  dispose(): void {
    if (this.logDirectory) rmSync(this.logDirectory, { recursive: true, force: true });
  }
}

function showError(message: string): void {
  void vscode.window.showErrorMessage(message);
}

function findInstalledOpt(): string | undefined {
  const versionedNames = Array.from({ length: 17 }, (_, index) => `opt-${30 - index}`);
  return ["opt", ...versionedNames].map(findOnPath).find(Boolean);
}

interface OptInvocation {
  executable: string;
  pipeline: string;
  ir: string;
  logPath: string;
  signal: AbortSignal;
  onDump(passName: string): void;
}

/** Streams the log to a file, since it can be far larger than the IR. */
async function runOpt({ executable, pipeline, ir, logPath, signal, onDump }: OptInvocation) {
  const { stdout: versionOutput } = await promisify(execFile)(executable, ["--version"], {
    signal,
  });
  // Before LLVM 20, a loop pass prints its whole function only as part of the module.
  const majorVersion = Number(/LLVM version (\d+)/.exec(versionOutput)?.[1]);
  const scopeFlag = majorVersion >= 20 ? "-print-loop-func-scope" : "-print-module-scope";
  const flags = [`-passes=${pipeline}`, "-print-changed", scopeFlag, "-disable-output"];
  const child = spawn(executable, flags, { signal, stdio: ["pipe", "ignore", "pipe"] });
  // With an invalid option, opt exits before it reads stdin; the exit code reports the error.
  child.stdin.on("error", () => {}).end(ir);

  let stderrPrefix = "";
  child.stderr.on("data", (chunk: Buffer) => {
    const text = chunk.toString();
    stderrPrefix += text.slice(0, MAX_STDERR_PREFIX_CHARS - stderrPrefix.length);
    const passName = /\*\*\* IR Dump After (\w+)/.exec(text)?.[1];
    if (passName) onDump(passName);
  });
  const logWritten = finished(child.stderr.pipe(createWriteStream(logPath)));
  const [[exitCode]] = await Promise.all([once(child, "close"), logWritten]);
  return {
    failed: exitCode !== 0,
    hasDumps: stderrPrefix.includes("*** IR Dump"),
    stderrPrefix: stderrPrefix.trim(),
  };
}

/** Opens `logPath` at the dump of `sourceEditor`'s current function, and lists its passes. */
async function openPassLog(logPath: string, sourceEditor: vscode.TextEditor): Promise<void> {
  if (statSync(logPath).size > MAX_DOCUMENT_BYTES) {
    return showError(
      `The pass log ${logPath} exceeds VS Code's limit of 50 MB. Try a shorter pipeline.`,
    );
  }
  const document = await vscode.workspace.openTextDocument(logPath);
  const textThroughCursorLine = sourceEditor.document.getText(
    new vscode.Range(0, 0, sourceEditor.selection.active.line + 1, 0),
  );
  const functionName =
    [...textThroughCursorLine.matchAll(/^define [^@\n]*(@[^(\n]*\()/gm)].at(-1)?.[1] ?? "@";
  const headers = [...document.getText().matchAll(/^define .*/gm)];
  const header = headers.find(([line]) => line.includes(functionName)) ?? headers[0];
  const position = document.positionAt(header?.index ?? 0);
  await vscode.window.showTextDocument(document, {
    selection: new vscode.Range(position, position),
    preview: false,
  });
  await vscode.commands.executeCommand("irlens.showPasses");
}
