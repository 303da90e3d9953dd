import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, type Middleware, State } from "vscode-languageclient/node";
import { formatError } from "./errors";
import { getConfiguredExecutable } from "./executables";

/** Documents that are synchronized with the server. Excludes virtual documents such as previews. */
export const DOCUMENT_SELECTOR = ["file", "untitled"].map((scheme) => ({
  scheme,
  language: "llvm",
}));

/** Manages the server process, its output channel and its language status item. */
export class ServerManager implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("irlens", { log: true });
  private readonly statusItem = vscode.languages.createLanguageStatusItem(
    "irlens",
    DOCUMENT_SELECTOR,
  );
  private readonly settingsSubscription: vscode.Disposable;
  private client: LanguageClient | undefined;
  /** Serializes restarts; requests await it. */
  private pendingRestart = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly middleware: Middleware,
  ) {
    this.statusItem.name = "irlens";
    this.settingsSubscription = vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("irlens.server.path")) void this.restartClient();
      else if (event.affectsConfiguration("irlens")) void this.sendSettings();
    });
  }

  restartClient(): Promise<void> {
    this.pendingRestart = this.pendingRestart
      .then(() => this.stopClient())
      .then(() => this.startClient());
    return this.pendingRestart;
  }

  async stopClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(formatError(error)));
  }

  /** Waits for pending restarts. Throws if the server is not running. */
  async getRunningClient(): Promise<LanguageClient> {
    await this.pendingRestart;
    if (!this.client?.isRunning()) throw new Error("The irlens server is not running.");
    return this.client;
  }

  async sendRequest<Result>(method: string, params: object, token?: vscode.CancellationToken) {
    const client = await this.getRunningClient();
    // An undefined token would be sent as a second parameter.
    return token
      ? client.sendRequest<Result>(method, params, token)
      : client.sendRequest<Result>(method, params);
  }

  async showStatus(): Promise<void> {
    const message = `${this.statusItem.text}: ${this.statusItem.detail}`;
    await this.handleNotificationAction(
      vscode.window.showInformationMessage(message, "Restart", "Show Log"),
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.statusItem, this.settingsSubscription, this.log).dispose();
  }

  /** The client's built-in synchronization would also notify a server that is stopping. */
  private async sendSettings(): Promise<void> {
    await this.pendingRestart;
    if (!this.client?.isRunning()) return;
    const settings = { irlens: vscode.workspace.getConfiguration().get("irlens") };
    await this.client
      .sendNotification("workspace/didChangeConfiguration", { settings })
      .catch((error) => this.log.warn(formatError(error)));
  }

  private async startClient(): Promise<void> {
    const bundledPath = process.platform === "win32" ? "server/irlens.exe" : "server/irlens";
    const executable =
      getConfiguredExecutable("server.path") ?? this.context.asAbsolutePath(bundledPath);
    this.setStatus("irlens", `starting ${executable}`);
    try {
      const version = await queryVersion(executable);
      const client = new LanguageClient(
        "irlens",
        { command: executable, args: ["lsp"] },
        {
          documentSelector: DOCUMENT_SELECTOR,
          outputChannel: this.log,
          initializationOptions: () => vscode.workspace.getConfiguration().get("irlens"),
          middleware: this.middleware,
        },
      );
      client.onDidChangeState(({ newState }) => {
        if (newState === State.Running) this.setStatus(version, `running ${executable}`);
        if (newState === State.Stopped) this.setStatus(version, "stopped", true);
      });
      this.client = client;
      await client.start();
    } catch (error) {
      const message = `irlens cannot start its server, ${executable}: ${formatError(error)}`;
      this.log.error(message);
      this.setStatus("irlens", `cannot start ${executable}`, true);
      void this.handleNotificationAction(
        vscode.window.showErrorMessage(message, "Open Settings", "Show Log"),
      );
    }
  }

  private setStatus(text: string, detail: string, failed = false): void {
    const { Error: error, Information: information } = vscode.LanguageStatusSeverity;
    this.statusItem.text = text;
    this.statusItem.detail = detail;
    this.statusItem.severity = failed ? error : information;
    this.statusItem.command = failed
      ? { title: "Restart", command: "irlens.restart" }
      : { title: "Show Log", command: "irlens.showLog" };
  }

  private async handleNotificationAction(
    selectedAction: Thenable<string | undefined>,
  ): Promise<void> {
    switch (await selectedAction) {
      case "Restart":
        return this.restartClient();
      case "Show Log":
        return this.log.show();
      case "Open Settings":
        await vscode.commands.executeCommand("workbench.action.openSettings", "irlens.server.path");
    }
  }
}

/** Runs before startup, so that a wrong `executable` causes one error, not a restart loop. */
async function queryVersion(executable: string): Promise<string> {
  const { stdout } = await promisify(execFile)(executable, ["--version"], { timeout: 20_000 });
  if (!stdout.startsWith("irlens "))
    throw new Error("its --version output does not start with 'irlens'");
  return stdout.trim();
}
