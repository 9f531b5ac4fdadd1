// Sends drags and the pointer's position to Python, which draws everything.
// It shares one module with box_editor.js and fit.js.

const UNIT_SQUARE = [0, 0, 1, 1];
const PROBE_STEP = 1 / 38;

/** The transparent element over one panel, which holds its box editors. */
class Surface {
  #editors = new Map();
  #probe = [0.5 + PROBE_STEP / 2, 0.5 + PROBE_STEP / 2];
  #handles = [];

  constructor(layer, index, { onDrag, onCommit, onPoint }) {
    const element = (this.element = layer.appendChild(document.createElement("div")));
    element.className = "yc-surface";
    this.callbacks = { onDrag, onCommit };
    const point = position => onPoint(position && [index, ...position]);
    const pointAt = event => point(this.isDragging ? null : getEventPoint(event, element, UNIT_SQUARE));
    element.addEventListener("pointermove", event => {
      if (event.pointerType !== "touch" || this.isDragging) pointAt(event);
    });
    // A touch that scrolls the page ends in `pointercancel` instead.
    element.addEventListener("pointerup", pointAt);
    element.addEventListener("pointerleave", event => event.pointerType === "touch" || point(null));
    element.addEventListener("focusout", event => element.contains(event.relatedTarget) || point(null));
    element.addEventListener("click", event => {
      const handle = this.#handles.find(({ mode }) => mode === "move");
      if (!handle || event.target !== element) return;
      const editor = this.#editors.get(handle.name);
      editor.moveTo(getEventPoint(event, element, handle.view));
      editor.element.focus({ preventScroll: true, focusVisible: false });
    });
    // Escape hides the tooltip, and so does a key that moves a box from under it.
    element.addEventListener("keydown", event => {
      if (event.key === "Escape" || event.target !== element) point(null);
    }, { capture: true });
    element.addEventListener("keydown", event => {
      if (!ARROWS[event.key] || event.target !== element) return;
      event.preventDefault();
      event.stopPropagation();
      this.#probe = this.#probe.map((value, axis) => {
        const next = value + PROBE_STEP * ARROWS[event.key][axis];
        return next > 0 && next < 1 ? next : value;
      });
      point(this.#probe);
    });
  }

  get isDragging() {
    return [...this.#editors.values()].some(editor => editor.isDragging);
  }

  update({ handles, hasTooltips }) {
    const { element } = this;
    this.#handles = handles;
    element.hidden = !handles.length && !hasTooltips;
    element.tabIndex = hasTooltips ? 0 : -1;
    element.role = hasTooltips ? "application" : null;
    element.ariaLabel = hasTooltips ? "Panel. Arrow keys point at its cells and boxes." : null;
    for (const [name, editor] of this.#editors) {
      editor.element.hidden = !handles.some(handle => handle.name === name);
    }
    for (const handle of handles) {
      if (!this.#editors.has(handle.name)) {
        const onChange = box => this.callbacks.onDrag(handle.name, box);
        this.#editors.set(handle.name, new BoxEditor(element, { ...this.callbacks, onChange }));
      }
      this.#editors.get(handle.name).update(handle);
    }
  }
}

/**
 * Make the picture in `stage` interactive, with elements in its child `layer`.
 * `send("drag", {name, box, sequence})` and `send("point", [panel, x, y] or null)` reach Python.
 * Returns a function that disconnects it.
 */
export function connectPicture(stage, layer, send) {
  let sequence = 0;
  const surfaces = [];
  const status = layer.appendChild(document.createElement("div"));
  status.className = "yc-status";
  status.role = "status";
  const callbacks = {
    onDrag: (name, box) => send("drag", { name, box, sequence: ++sequence }),
    onCommit: () => updateSurfaces(),
    onPoint: point => send("point", point),
  };

  // An error replaces the overlay but not the background, so a box can be dragged back from it.
  function positionSurfaces() {
    const origin = layer.getBoundingClientRect();
    stage.style.setProperty("--stage-width", origin.width);
    stage.querySelectorAll(".yc-background .yc-panel").forEach((panel, index) => {
      const { left, top, width, height } = panel.getBoundingClientRect();
      Object.assign(surfaces[index]?.element.style ?? {}, {
        left: `${(100 * (left - origin.left)) / origin.width}%`,
        top: `${(100 * (top - origin.top)) / origin.height}%`,
        width: `${(100 * width) / origin.width}%`,
        height: `${(100 * height) / origin.height}%`,
      });
    });
  }

  function updateSurfaces() {
    const frame = stage.querySelector(".yc-picture [data-state]");
    if (!frame) return;
    const state = JSON.parse(frame.dataset.state);
    // A picture drawn before the latest drag would move the box back.
    if (state.sequence < sequence) return;
    sequence = state.sequence;
    if (surfaces.length !== state.panels.length) {
      for (const surface of surfaces.splice(state.panels.length)) surface.element.remove();
      while (surfaces.length < state.panels.length) {
        surfaces.push(new Surface(layer, surfaces.length, callbacks));
      }
      positionSurfaces();
    }
    state.panels.forEach((panel, index) => surfaces[index].update(panel));
  }

  const mutationObserver = new MutationObserver(records => {
    const changed = selector => records.some(({ target }) => target.closest(selector));
    if (records.every(({ target }) => layer.contains(target))) return;
    updateSurfaces();
    if (changed(".yc-background") || !changed(".yc-picture, .yc-tooltips")) positionSurfaces();
    if (layer.querySelector(":focus")) {
      const text = stage.querySelector(".yc-tooltip") ?? stage.querySelector(".yc-caption");
      status.textContent = text?.textContent ?? "";
    }
  });
  const resizeObserver = new ResizeObserver(positionSurfaces);
  mutationObserver.observe(stage, { childList: true, subtree: true });
  resizeObserver.observe(layer);
  updateSurfaces();
  return () => [mutationObserver, resizeObserver].forEach(observer => observer.disconnect());
}

export default {
  render({ model, el }) {
    // ipywidgets keeps one message in flight and merges later changes, so no backlog can build.
    const send = (name, value) => {
      model.set(name, value);
      model.save_changes();
    };
    let cleanups;
    // `el` joins its parent after rendering, and then gets a size.
    const observer = new ResizeObserver(() => {
      const stage = el.closest(".yc-stage");
      if (stage) cleanups ??= [connectPicture(stage, el, send), fitToWindow(stage)];
    });
    observer.observe(el);
    return () => {
      observer.disconnect();
      cleanups?.forEach(cleanup => cleanup());
    };
  },
};
