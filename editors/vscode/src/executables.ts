// Resolves the paths of executables. An untrusted workspace cannot affect the result.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

/** Finds `name` on PATH. Relative entries are skipped: they could resolve into the workspace. */
export function findOnPath(name: string): string | undefined {
  const fileName = process.platform === "win32" && !name.endsWith(".exe") ? `${name}.exe` : name;
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((directory) => path.isAbsolute(directory))
    .map((directory) => path.join(directory, fileName))
    .find((candidate) => existsSync(candidate));
}

/**
 * Returns the absolute path that `setting` specifies. VS Code hides an untrusted workspace's
 * value of the setting, and a relative path resolves against the workspace only if it is trusted.
 */
export function getConfiguredExecutable(setting: "server.path" | "opt.path"): string | undefined {
  const value = vscode.workspace.getConfiguration("irlens").get<string>(setting)?.trim();
  if (!value) return undefined;
  const pathMatch = value === path.basename(value) ? findOnPath(value) : undefined;
  const workspaceFolder = vscode.workspace.isTrusted
    ? vscode.workspace.workspaceFolders?.[0]
    : undefined;
  const expandedPath = value.replace(/^~(?=[/\\])/, homedir);
  return pathMatch ?? path.resolve(workspaceFolder?.uri.fsPath ?? homedir(), expandedPath);
}
