// Drives VS Code (code-server in Chromium) with the packaged extension installed.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Browser,
  chromium,
  type FrameLocator,
  type Locator,
  type Page,
} from "playwright-core";

export const FIXTURES_DIRECTORY = path.resolve(import.meta.dirname, "../../fixtures");
/** Long, because it elapses only when a test fails. */
const TIMEOUT_MS = 45_000;

const VSCODE_SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "workbench.enableExperiments": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "window.autoDetectColorScheme": true,
  "breadcrumbs.enabled": false,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSaveDelay": 100,
};

type ClipRect = Record<"x" | "y" | "width" | "height", number>;

function getRequiredEnv(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set; run scripts/test vscode`);
}

/** Compiles drain.cpp, the coroutine that the editor tests share, to IR. */
export function compileCoroutineFixture(): string {
  const flags = [`@${FIXTURES_DIRECTORY}/drain.flags`, "drain.cpp", "-o", "-"];
  return execFileSync("clang++-22", flags, { cwd: FIXTURES_DIRECTORY, encoding: "utf8" });
}

/** Retries `assertion` until it passes. Rethrows its error after `TIMEOUT_MS`. */
export async function waitUntil(assertion: () => unknown): Promise<void> {
  for (const deadline = Date.now() + TIMEOUT_MS; ; await sleep(100)) {
    try {
      await assertion();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Workbench {
  private readonly temporaryDirectory = fs.mkdtempSync(path.join(tmpdir(), "irlens-vscode-"));
  readonly workspaceDirectory = path.join(this.temporaryDirectory, "demo");
  /** Console errors of the extension's webviews, including Content Security Policy violations. */
  readonly webviewErrors: string[] = [];
  page!: Page;
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  writeFile(name: string, text: string): void {
    const filePath = path.resolve(this.workspaceDirectory, name);
    fs.mkdirSync(path.dirname(filePath), { recursive: true });
    fs.writeFileSync(filePath, text, { mode: name.endsWith(".sh") ? 0o755 : 0o644 });
  }

  readFile(name: string): string {
    return fs.readFileSync(path.join(this.workspaceDirectory, name), "utf8");
  }

  async startSession({ trusted }: { trusted: boolean }): Promise<void> {
    const url = await this.startCodeServer(trusted);
    this.browser = await chromium.launch({
      executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.page = await this.browser.newPage({
      viewport: { width: 1400, height: 860 },
      colorScheme: "dark",
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    this.page.on("console", (message) => {
      const isExtensionWebview = message.location().url.includes("dist/webview");
      if (isExtensionWebview && message.type() === "error") this.webviewErrors.push(message.text());
    });
    await this.page.goto(`${url}?folder=${this.workspaceDirectory}`);
    await this.page.locator(".explorer-item").first().waitFor();
    await this.runCommand("View: Toggle Primary Side Bar Visibility");
  }

  async stopSession(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid);
      await once(this.server, "exit");
    }
    fs.rmSync(this.temporaryDirectory, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Saves a screenshot in the directory $SCREENSHOTS, if that variable is set. */
  async saveScreenshot(name: string, clip?: ClipRect): Promise<void> {
    if (!process.env.SCREENSHOTS) return;
    await sleep(800);
    await this.page.screenshot({ clip, path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
  }

  async saveThemeScreenshots(name: string): Promise<void> {
    if (!process.env.SCREENSHOTS) return;
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${theme}`).waitFor();
      await this.saveScreenshot(`${name}-${colorScheme}`);
    }
  }

  /** Types `query` into the open quick input and selects the item that contains `text`. */
  async selectQuickPickItem(text: string, query = text, timeout = TIMEOUT_MS): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    await widget.locator("input[type=text]").fill(query, { timeout });
    await widget.locator(".monaco-list-row", { hasText: text }).first().click({ timeout });
  }

  /** Retries if the palette closes, which happens when a loading webview takes the focus. */
  async runCommand(title: string): Promise<void> {
    await waitUntil(async () => {
      await this.page.keyboard.press("F1");
      await this.selectQuickPickItem(title, `>${title}`, 5000);
    });
  }

  /** Closes all editors and notifications, then opens the file `name`. */
  async openFile(name: string): Promise<void> {
    await this.page.keyboard.press("Escape");
    await this.runCommand("Notifications: Clear All Notifications");
    await this.runCommand("View: Close All Editor Groups");
    await this.page.locator(".tab").first().waitFor({ state: "hidden" });
    await this.runCommand("Go to File...");
    await this.selectQuickPickItem(name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
    await this.page.locator(".view-line").first().waitFor();
  }

  /** Returns the 1-based number of the first line of the file `name` that contains `text`. */
  findLineNumber(name: string, text: string): number {
    const index = this.readFile(name)
      .split("\n")
      .findIndex((line) => line.includes(text));
    assert(index >= 0, `${text} is not in ${name}`);
    return index + 1;
  }

  async goToLine(line: number, column = 1): Promise<void> {
    await this.runCommand("Go to Line/Column...");
    await this.page.locator(".quick-input-widget input[type=text]").fill(`:${line}:${column}`);
    await this.page.keyboard.press("Enter");
    await this.waitForCursorLine(line);
  }

  async waitForCursorLine(line: number): Promise<void> {
    await this.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();
  }

  async waitForNotification(text: string | RegExp): Promise<Locator> {
    const toast = this.page.locator(".notification-toast", { hasText: text });
    await toast.waitFor();
    return toast;
  }

  /** The frame of the only visible webview. */
  get webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  }

  private async startCodeServer(trusted: boolean): Promise<string> {
    const { temporaryDirectory } = this;
    const installPrefix = getRequiredEnv("CODE_SERVER");
    for (const scope of ["User", "Machine"]) {
      this.writeFile(`../data/${scope}/settings.json`, JSON.stringify(VSCODE_SETTINGS));
    }
    this.writeFile("../config.yaml", "auth: none\n");
    const executable = `${installPrefix}/bin/code-server`;
    const PATH = `${installPrefix}/bin:${process.env.PATH}`;
    const env = {
      ...process.env,
      PATH,
      EXTENSIONS_GALLERY: "{}",
      XDG_DATA_HOME: temporaryDirectory,
      XDG_CONFIG_HOME: temporaryDirectory,
    };
    const flags = [
      `--config=${temporaryDirectory}/config.yaml`,
      `--user-data-dir=${temporaryDirectory}/data`,
      `--extensions-dir=${temporaryDirectory}/extensions`,
      "--disable-telemetry",
      "--disable-update-check",
    ];
    execFileSync(executable, [...flags, `--install-extension=${getRequiredEnv("VSIX")}`], { env });

    flags.push("--bind-addr=127.0.0.1:0", "--disable-proxy");
    if (trusted) flags.push("--disable-workspace-trust");
    const server = spawn(executable, flags, {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout)) {
      const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(line)?.[0];
      if (!url) continue;
      server.stdout.resume();
      return url;
    }
    assert.fail("code-server exited before it printed its URL");
  }
}
