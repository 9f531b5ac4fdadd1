// The labelling widget. It follows box_editor.js. Python saves each action and sends the state.

const MIN_DRAWN_SIDE_PX = 4;
const TEMPLATE = `
<div class="yc-toolbar">
  <button data-action="previous" title="Key: P">Previous</button>
  <button data-action="next" title="Key: N">Next</button>
  <button data-action="nextUnlabelled" title="Key: U">Next unlabelled</button>
  <span data-part="name"></span>
  <label><progress></progress> <span data-part="progress"></span></label>
</div>
<div class="yc-toolbar">
  <select aria-label="Class" title="Keys: 1 to 9"></select>
  <input aria-label="New class" placeholder="New class" maxlength="100">
  <button data-action="addClass">Add class</button>
  <button data-action="addBox" title="Key: B">Add box</button>
  <button data-action="deleteBox" title="Key: Delete">Delete</button>
  <button data-action="clear" title="Delete every box of this image">Clear</button>
  <button data-action="undo" title="Keys: Ctrl+Z">Undo</button>
  <button data-action="confirm" title="Key: Enter"></button>
</div>
<div data-part="stage" tabindex="0" role="application"
  aria-label="Image. Drag to draw a box, or press B. Tab selects a box."><img alt=""></div>
<div data-part="status" role="status"></div>
<div data-part="error" role="alert"></div>`;
const KEY_ACTIONS = {
  p: "previous", n: "next", u: "nextUnlabelled", b: "addBox",
  delete: "deleteBox", backspace: "deleteBox", enter: "confirm", escape: "deselect",
};

function sortCorners([x1, y1, x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

function describeStatus({ status, problem, boxes, hasLists }) {
  if (status === "blocked") return problem;
  if (status === "draft") return "Predictions. They are not labels until you accept them.";
  if (status === "unlabelled") {
    const effect = hasLists ? "" : ", so this dataset counts it as background";
    return `Not labelled yet${effect}. Drag to draw a box.`;
  }
  const lockedCount = boxes.filter(box => !box.isEditable).length;
  const count = boxes.length === 1 ? "1 box" : `${boxes.length} boxes`;
  const locked = ` ${lockedCount} cannot be edited here: a polygon, a track or an unknown class.`;
  return `Saved: ${boxes.length ? count : "no objects"}.${lockedCount ? locked : ""}`;
}

class Labeller {
  #id = Math.random().toString(36).slice(2);
  #sequence = 0;
  #boxCount = 0;
  #entries = new Map(); // By box id: { editor, tag, classIndex, isEditable, saved }.
  #selectedId = null;
  #state = null;
  #drawing = null;
  #addedClassCount = null; // The class count before "Add class", until Python replies.

  /** Build the controls in `element`. The state arrives in its ancestor `root`. */
  constructor(element, root, sendMessage) {
    Object.assign(this, { element, root, sendMessage });
    element.innerHTML = TEMPLATE;
    element.dataset.lmSuppressShortcuts = "true"; // In JupyterLab, B would insert a cell.
    [this.stage, this.select, this.input] = ["[data-part=stage]", "select", "input"].map(selector =>
      element.querySelector(selector),
    );
    element.addEventListener("click", ({ target }) => this.actions[target.dataset.action]?.());
    element.addEventListener("keydown", event => this.#handleKey(event), true);
    // Another widget may have changed the files.
    element.addEventListener("pointerenter", () => this.#send("refresh"));
    this.select.addEventListener("change", () => this.#setClass(this.select.selectedIndex));
    this.stage.addEventListener("pointerdown", event => this.#startDrawing(event), true);
    this.stage.addEventListener("pointermove", event => this.#continueDrawing(event));
    this.stage.addEventListener("pointerup", event => this.#endDrawing(event, true));
    this.stage.addEventListener("pointercancel", event => this.#endDrawing(event, false));
    this.stage.addEventListener("contextmenu", event => {
      if (!this.#drawing) return;
      event.preventDefault();
      event.stopPropagation();
    });
    this.update();
    this.#send("refresh");
  }

  actions = {
    previous: () => this.#send("step_image", { offset: -1 }),
    next: () => this.#send("step_image", { offset: 1 }),
    nextUnlabelled: () => this.#send("show_next_unlabelled"),
    undo: () => this.#send("undo"),
    clear: () => this.#sendEdit("clear_boxes"),
    confirm: () => this.#sendEdit("confirm_labels"),
    deselect: () => this.#selectBox(null),
    addClass: () => {
      if (!this.input.value.trim()) return this.input.focus();
      this.#addedClassCount = this.#state.classes.length;
      this.#send("add_class", { name: this.input.value });
      this.input.value = "";
    },
    addBox: () => this.#saveNewBox(this.#createBox(this.#toPixels([0.4, 0.4, 0.6, 0.6]))),
    deleteBox: () => {
      const id = this.#selectedId;
      if (!id) return;
      this.#removeBox(id);
      this.#selectBox(null);
      this.#sendEdit("delete_box", { box_id: id });
    },
  };

  /** Show Python's latest state, unless that would revert a drag or an action in flight. */
  update() {
    const data = this.root.querySelector("[data-labels]")?.dataset.labels;
    if (!data) return;
    const state = JSON.parse(data);
    if (state.error) this.#getPart("error").textContent = state.error;
    const isDragging = this.#drawing || [...this.#entries.values()].some(e => e.editor.isDragging);
    if (isDragging || (this.#state && (state.sequences[this.#id] ?? 0) < this.#sequence)) return;
    this.#state = state;
    const image = this.stage.querySelector("img");
    const url = this.root.querySelector("[data-image]")?.dataset.image ?? "";
    if (image.getAttribute("src") !== url) image.src = url;
    this.stage.style.setProperty("--aspect", state.size[0] / state.size[1]);
    this.#updateControls();
    const ids = new Set(state.boxes.map(box => box.id));
    for (const id of [...this.#entries.keys()]) if (!ids.has(id)) this.#removeBox(id);
    for (const { id, box, ...options } of state.boxes) {
      this.#showBox(id, this.#toPixels(sortCorners(box)), options);
    }
    this.#selectBox(ids.has(this.#selectedId) ? this.#selectedId : null, false);
  }

  #updateControls() {
    const { index, name, imageCount, labelledCount, classes, status, boxes, canUndo } = this.#state;
    this.element.dataset.status = status;
    this.#getPart("name").textContent = `${index + 1}/${imageCount} ${name}`;
    this.#getPart("progress").textContent = `${labelledCount} of ${imageCount} labelled`;
    Object.assign(this.element.querySelector("progress"), { max: imageCount, value: labelledCount });
    this.#getPart("status").textContent = describeStatus(this.#state);
    const texts = classes.map((entry, i) => (i < 9 ? `${i + 1}. ${entry.name}` : entry.name));
    if (texts.join() !== [...this.select.options].map(option => option.textContent).join()) {
      const selectedIndex = Math.max(this.select.selectedIndex, 0);
      this.select.replaceChildren(...texts.map(text => new Option(text)));
      this.select.selectedIndex = Math.min(selectedIndex, texts.length - 1);
    }
    if (classes.length > (this.#addedClassCount ?? Infinity)) {
      this.#selectBox(null, false);
      this.select.selectedIndex = classes.length - 1;
    }
    this.#addedClassCount = null;
    const canClear = boxes.some(box => box.isEditable) || (status === "labelled" && !boxes.length);
    this.#getButton("confirm").textContent = status === "draft" && boxes.length ? "Accept" : "No objects";
    this.#setEnabled("confirm", status === "draft" || status === "unlabelled");
    this.#setEnabled("addBox", status !== "blocked");
    this.#setEnabled("clear", canClear);
    this.#setEnabled("undo", canUndo);
  }

  #getPart(name) {
    return this.element.querySelector(`[data-part=${name}]`);
  }

  #getButton(action) {
    return this.element.querySelector(`[data-action=${action}]`);
  }

  /** The focus must stay in the widget, or the next key would be one of JupyterLab's commands. */
  #setEnabled(action, isEnabled) {
    const button = this.#getButton(action);
    if (!isEnabled && button.matches(":focus")) this.stage.focus({ preventScroll: true });
    button.disabled = !isEnabled;
  }

  #toPixels(box) {
    return box.map((value, index) => value * this.#state.size[index % 2]);
  }

  #send(action, args = {}) {
    if (action !== "refresh") {
      this.#getPart("error").textContent = "";
      this.#getPart("status").textContent = "Waiting for the kernel…";
    }
    this.sendMessage({ view: this.#id, sequence: ++this.#sequence, action, arguments: args });
  }

  #sendEdit(action, args) {
    if (this.#state.status !== "blocked") this.#send(action, { index: this.#state.index, ...args });
  }

  #showBox(id, box, options = {}) {
    if (!this.#entries.has(id)) {
      const editor = new BoxEditor(this.stage, { onCommit: () => this.#saveBox(id) });
      const tag = editor.element.appendChild(document.createElement("span"));
      editor.element.addEventListener("focus", () => this.#selectBox(id, false));
      this.#entries.set(id, { editor, tag });
    }
    const entry = Object.assign(this.#entries.get(id), options);
    const { editor, tag, classIndex, isEditable } = entry;
    const { name = `class ${classIndex}`, color, textColor } = this.#state.classes[classIndex] ?? {};
    const view = this.#toPixels([0, 0, 1, 1]);
    editor.update({ box, view, label: name, minSize: [2, 2], step: this.#getStep(1 / 1600) });
    entry.saved = `${classIndex} ${editor.box}`;
    tag.textContent = name;
    const { element } = editor;
    element.inert = !isEditable;
    element.classList.toggle("yc-at-top", box[1] < 0.05 * view[3]);
    element.style.setProperty("--color", color ?? "#999");
    element.style.setProperty("--text-color", textColor ?? "#000");
    // A small box lies above a large one, so that it can be reached.
    const fraction = ((box[2] - box[0]) * (box[3] - box[1])) / (view[2] * view[3]);
    element.style.zIndex = Math.max(1, Math.round(1000 * (1 - Math.sqrt(fraction))));
  }

  #getStep(fraction) {
    return fraction * Math.max(...this.#state.size);
  }

  #createBox(box) {
    const id = `${this.#id}-${++this.#boxCount}`;
    this.#showBox(id, box, { classIndex: this.select.selectedIndex, isEditable: true });
    return id;
  }

  #removeBox(id) {
    const { element } = this.#entries.get(id).editor;
    if (element.matches(":focus")) this.stage.focus({ preventScroll: true });
    element.remove();
    this.#entries.delete(id);
  }

  #selectBox(id, movesFocus = true) {
    const entry = this.#entries.get(id);
    if (entry && id !== this.#selectedId) this.select.selectedIndex = entry.classIndex;
    this.#selectedId = id;
    for (const other of this.#entries.values()) {
      other.editor.element.classList.toggle("yc-selected", other === entry);
    }
    this.#setEnabled("deleteBox", Boolean(entry));
    if (movesFocus) (entry?.editor.element ?? this.stage).focus({ preventScroll: true });
  }

  #setClass(classIndex) {
    if (classIndex >= this.#state.classes.length) return;
    this.select.selectedIndex = classIndex;
    const entry = this.#entries.get(this.#selectedId);
    if (!entry) return;
    entry.classIndex = classIndex;
    this.#saveBox(this.#selectedId);
  }

  #saveNewBox(id) {
    this.#entries.get(id).saved = null;
    this.#selectBox(id);
    this.#saveBox(id);
  }

  #saveBox(id) {
    if (!this.#entries.has(id)) return;
    const { editor, classIndex, saved } = this.#entries.get(id);
    if (saved === `${classIndex} ${editor.box}`) return this.update(); // It was only clicked.
    this.#showBox(id, editor.box);
    const box = editor.box.map((value, index) => value / this.#state.size[index % 2]);
    this.#sendEdit("set_box", { box_id: id, class_index: classIndex, box });
  }

  #getPoint(event) {
    const point = getEventPoint(event, this.stage, [0, 0, 1, 1]);
    return point.map(value => Math.min(Math.max(value, 0), 1));
  }

  #startDrawing(event) {
    const isOnBox = event.target.closest(".yc-box") && !event.shiftKey;
    const isBlocked = !this.#state || this.#state.status === "blocked";
    if (event.button !== 0 || isOnBox || isBlocked || this.#drawing) return;
    event.preventDefault();
    event.stopPropagation();
    this.#selectBox(null);
    this.stage.setPointerCapture(event.pointerId);
    this.#drawing = { pointerId: event.pointerId, start: this.#getPoint(event), id: null };
  }

  #continueDrawing(event) {
    const drawing = this.#drawing;
    if (event.pointerId !== drawing?.pointerId) return;
    const box = this.#toPixels(sortCorners([...drawing.start, ...this.#getPoint(event)]));
    drawing.id ??= this.#createBox(box);
    this.#showBox(drawing.id, box);
  }

  #endDrawing(event, isComplete) {
    if (event.pointerId !== this.#drawing?.pointerId) return;
    const { id } = this.#drawing;
    this.#drawing = null;
    const size = this.#entries.get(id)?.editor.element.getBoundingClientRect();
    if (isComplete && id && Math.min(size.width, size.height) >= MIN_DRAWN_SIDE_PX) {
      return this.#saveNewBox(id);
    }
    if (id) this.#removeBox(id);
    this.update();
  }

  #handleKey(event) {
    const key = event.key.toLowerCase();
    const hasModifier = event.ctrlKey || event.metaKey;
    let action = hasModifier ? key === "z" && !event.shiftKey && "undo" : KEY_ACTIONS[key];
    if (event.target === this.input) action = key === "enter" && !event.isComposing && "addClass";
    else if (!this.#state || this.#drawing || event.altKey) return;
    else if (key === "enter" && (event.shiftKey || !this.stage.contains(event.target))) return;
    else if (/^[1-9]$/.test(key) && !hasModifier) {
      event.preventDefault();
      this.#setClass(key - 1);
    } else if (ARROWS[event.key]) {
      // This listener runs before the editor's, and a key moves further than a drag's step.
      this.#entries.get(this.#selectedId)?.editor.update({ step: this.#getStep(1 / 200) });
    }
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!this.#getButton(action)?.disabled) this.actions[action]();
  }
}

export default {
  render({ model, el }) {
    let labeller;
    const stateObserver = new MutationObserver(records => {
      if (records.some(({ target }) => !el.contains(target))) labeller.update();
    });
    // `el` joins its parent after rendering, and then gets a size.
    const resizeObserver = new ResizeObserver(() => {
      const root = el.closest(".yc-labeller");
      if (!root || labeller) return;
      labeller = new Labeller(el, root, message => model.send(message));
      stateObserver.observe(root, { childList: true, subtree: true });
    });
    el.classList.add("yc-editor");
    resizeObserver.observe(el);
    return () => [stateObserver, resizeObserver].forEach(observer => observer.disconnect());
  },
};
