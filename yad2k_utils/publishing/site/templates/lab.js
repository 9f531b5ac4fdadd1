// What the site adds to JupyterLite: links that run a lesson, updates, and two toolbar commands.
// `&run` runs every cell of the notebook in the address; `&cell=ID` runs down to that cell.

const parameters = new URLSearchParams(location.search);

async function waitUntil(getValue) {
  while (!getValue()) await new Promise((resolve) => setTimeout(resolve, 50));
  return getValue();
}

const app = await waitUntil(() => window.jupyterapp);
const notify = (message, type, options = {}) =>
  app.commands.execute("apputils:notify", { message, type, options: { autoClose: false, ...options } });
const getKernel = () => app.shell.currentWidget?.sessionContext?.session?.kernel;

async function downloadAnswers() {
  const future = (await waitUntil(getKernel)).requestExecute({
    code: `print(__import__("importlib")
      .import_module("yad2k_utils.teaching.browser_kernel.work_archive")
      .encode_answers("/drive/notebooks/my_work"), end="")`,
    store_history: false,
  });
  let archive = "";
  future.onIOPub = ({ content }) => void (archive += content.text ?? "");
  const { content } = await future.done;
  if (content.status !== "ok") return notify(`The download failed: ${content.evalue}`, "error");
  if (!archive) return notify("No answer has passed its check yet.", "info", { autoClose: 5000 });
  const blob = await (await fetch(`data:application/zip;base64,${archive}`)).blob();
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(blob), download: "my_work.zip" }).click();
}

// Unlike Run All, this keeps each stored output until its cell's turn, and moves no cursor.
async function runLinkedCells() {
  const panel = await waitUntil(() =>
    [...app.shell.widgets("main")].find(({ context }) => context?.path === parameters.get("path")),
  );
  await panel.context.ready;
  await panel.revealed;
  const cells = [...panel.content.widgets];
  const index = cells.findIndex(({ model }) => model.id === parameters.get("cell"));
  const scrollToCell = () => index >= 0 && panel.content.scrollToItem(index, "start");
  if (index >= 0) panel.content.activeCellIndex = index;
  scrollToCell();
  const id = await notify("Starting Python in your browser…", "info");
  await waitUntil(() => panel.sessionContext.session?.kernel?.status === "idle");
  app.commands.execute("apputils:dismiss-notification", { id });
  for (const cell of index < 0 ? cells : cells.slice(0, index + 1)) {
    if (cell.model?.type !== "code") continue;
    const reply = await cell.constructor.execute(cell, panel.sessionContext);
    if (reply && reply.content.status !== "ok") break;
  }
  scrollToCell();
  document.body.dataset.linkedCells = "done";
}

// A saved copy hides the site's file. An update renames the copy, so nothing in it is lost.
async function offerUpdate(panel, versions) {
  await panel.context.ready;
  const { path, model } = panel.context;
  if (!(path in versions) || model.getMetadata("course_version") === versions[path]) return;
  notify("This lesson has a newer version. Your copy will be kept beside it.", "info", {
    actions: [{ label: "Update", commandId: "course:update-lesson", args: { id: panel.id } }],
  });
}

async function updateLesson({ id }) {
  const panel = [...app.shell.widgets("main")].find((widget) => widget.id === id);
  if (!panel) return;
  const { path } = panel.context;
  const time = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  await panel.context.save();
  await app.serviceManager.contents.rename(path, path.replace(/\.ipynb$/, `-${time}.ipynb`));
  await panel.sessionContext.shutdown();
  panel.dispose();
  await app.commands.execute("docmanager:open", { path });
}

app.commands.addCommand("course:update-lesson", { execute: updateLesson });
app.commands.addCommand("course:download-answers", {
  label: "Download answers",
  caption: "Download my_work.zip, with every answer that has passed its check",
  execute: downloadAnswers,
});
app.commands.addCommand("course:open-front-page", {
  label: "Lessons",
  caption: "Open the list of lessons",
  execute: () => void open("../index.html#lessons"),
});

// A reload must not run the notebook again, as one of its cells may be what hung the kernel.
const address = new URL(location);
for (const name of ["run", "cell"]) address.searchParams.delete(name);
history.replaceState(history.state, "", address);

await app.restored;
if (innerWidth < 900) app.shell.collapseLeft();
if (!navigator.serviceWorker) {
  notify("Answers are not saved here. Open the site over HTTPS, and not in a private window.", "warning");
}
const versions = await (await fetch("../lesson_versions.json", { cache: "no-cache" })).json();
const checkedPanels = new WeakSet();
function checkCurrentPanel() {
  const panel = app.shell.currentWidget;
  if (!panel?.context || checkedPanels.has(panel)) return;
  checkedPanels.add(panel);
  offerUpdate(panel, versions);
}
app.shell.currentChanged.connect(checkCurrentPanel);
checkCurrentPanel();
if (parameters.has("run") || parameters.has("cell")) await runLinkedCells();
