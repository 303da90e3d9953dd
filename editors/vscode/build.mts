// Bundles the extension and its webviews into dist/, with the grammar.
import { copyFile } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";

// The targets are the runtimes of VS Code 1.91, the oldest version that `engines.vscode` allows.
const commonOptions: BuildOptions = { bundle: true, minify: true, logLevel: "warning" };
await build({
  ...commonOptions,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  target: "node20",
  external: ["vscode"],
  outdir: "dist",
});
await build({
  ...commonOptions,
  entryPoints: ["webview/graph.ts", "webview/graph.css", "webview/frame.ts", "webview/frame.css"],
  target: "chrome122",
  outdir: "dist/webview",
});
await copyFile("../../grammar/llvm.tmLanguage.json", "dist/llvm.tmLanguage.json");
