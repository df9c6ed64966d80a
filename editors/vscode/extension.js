// Starts `hornpipe lsp`, passes it the settings, and shows its verdict in the status bar.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// By the code of the hint that the server puts on the first line.
const ICONS = new Map([
  ["safe", "pass"],
  ["unsafe", "error"],
  ["unknown", "question"],
  ["checking", "sync~spin"],
  ["stopped", "debug-stop"],
]);

let client;

function configuration() {
  const { path, ...settings } = vscode.workspace.getConfiguration().get("hornpipe");
  return { path, settings };
}

function sendSettings() {
  const settings = { hornpipe: configuration().settings };
  return client.sendNotification("workspace/didChangeConfiguration", { settings });
}

function showVerdict(item) {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const marks = uri ? vscode.languages.getDiagnostics(uri) : [];
  const hint = marks.find((mark) => mark.source === "hornpipe" && ICONS.has(mark.code));
  if (hint) {
    item.text = `$(${ICONS.get(hint.code)}) hornpipe: ${hint.code}`;
    item.tooltip = hint.message;
    item.show();
  } else {
    item.hide();
  }
}

exports.activate = (context) => {
  const languages = ["ocaml", "cyclist"];
  client = new LanguageClient(
    "hornpipe",
    { command: configuration().path, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].flatMap((scheme) =>
        languages.map((language) => ({ scheme, language })),
      ),
      initializationOptions: () => configuration().settings,
    },
  );
  const item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  context.subscriptions.push(
    item,
    vscode.languages.onDidChangeDiagnostics(() => showVerdict(item)),
    vscode.window.onDidChangeActiveTextEditor(() => showVerdict(item)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("hornpipe")) sendSettings();
    }),
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
