// Narrows an explorer until its height fits JupyterLab's notebook, or its slide in deck mode.
// Other front ends put outputs in a frame that grows with its content.

const MIN_WIDTH_PX = 920;
const MIN_SLIDE_WIDTH_PX = 810; // Any less, and the controls would need a row each.
const MARGIN_PX = 24;
const SLIDE_MARGIN_PX = 56; // After a resize, deck mode clips the window's last 28 pixels.

/** Return by how many pixels the explorer `root`, or the slide that it is on, is too tall. */
function measureExcess(root, notebook, isOnSlide) {
  if (!isOnSlide) return root.offsetHeight + MARGIN_PX - notebook.clientHeight;
  const cells = [...notebook.querySelectorAll(".jp-deck-mod-onscreen")];
  const height = cells.at(-1).getBoundingClientRect().bottom - cells[0].getBoundingClientRect().top;
  return height + SLIDE_MARGIN_PX - innerHeight;
}

/** Keep the explorer around `stage` fitted. Returns a function that stops doing so. */
function fitToWindow(stage) {
  const root = stage.closest(".yc-explorer");
  const notebook = root.closest(".jp-Notebook");
  if (!notebook) return () => {};

  function updateWidth() {
    if (!stage.offsetHeight) return;
    const isOnSlide = Boolean(root.closest(".jp-Deck .jp-deck-mod-onscreen"));
    root.style.removeProperty("--fitted-width");
    const excess = measureExcess(root, notebook, isOnSlide);
    if (excess <= 0) return;
    const width = stage.offsetWidth * (1 - excess / stage.offsetHeight);
    const minWidth = isOnSlide ? MIN_SLIDE_WIDTH_PX : MIN_WIDTH_PX;
    root.style.setProperty("--fitted-width", `${Math.max(width, minWidth)}px`);
  }

  const observers = [new ResizeObserver(updateWidth), new IntersectionObserver(updateWidth)];
  observers[0].observe(notebook.parentElement); // In deck mode, the notebook fits its content.
  observers[1].observe(root);
  return () => observers.forEach(observer => observer.disconnect());
}
