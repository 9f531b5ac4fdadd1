// A bounding box that is moved and resized by mouse, touch or keyboard. It needs box_editor.css.

const GRIPS = ["n", "e", "s", "w", "nw", "ne", "se", "sw"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_HELP = {
  move: "Arrow keys move it.",
  free: "Arrow keys move it. Shift and arrow keys resize it.",
  centered: "Arrow keys resize it.",
};
const DRAG_THRESHOLD_PX = 3;

/**
 * Return `box` after an offset [dx, dy], rounded to `limits.step` and kept within `limits`.
 * `grip` names the edges that move, as in "nw". The empty string moves the whole box.
 */
function adjustBox(box, grip, offset, limits) {
  const { region, centerRegion, minSize = [0, 0], maxSize, step = 1, mode } = limits;
  const result = [...box];
  for (const axis of [0, 1]) {
    // How far the low and the high edge move for each unit of offset.
    let [lowRate, highRate] = [...["we", "ns"][axis]].map(side => +(!grip || grip.includes(side)));
    if (mode === "centered") [lowRate, highRate] = [lowRate - highRate, highRate - lowRate];
    const [low, high] = [box[axis], box[axis + 2]];
    const constraints = [
      [low, lowRate, region[axis], Infinity],
      [high, highRate, -Infinity, region[axis + 2]],
      [high - low, highRate - lowRate, minSize[axis], maxSize?.[axis] ?? Infinity],
    ];
    if (centerRegion) {
      const range = [centerRegion[axis], centerRegion[axis + 2]];
      constraints.push([(low + high) / 2, (lowRate + highRate) / 2, ...range]);
    }
    let stepCount = Math.round(offset[axis] / step);
    for (const [value, rate, ...range] of constraints) {
      if (!rate) continue;
      const ends = range.map(end => (end - value) / rate / step);
      // A box that already breaks a constraint may stay, or move towards meeting it.
      const min = Math.min(0, Math.ceil(Math.min(...ends) - 1e-6));
      const max = Math.max(0, Math.floor(Math.max(...ends) + 1e-6));
      stepCount = Math.min(Math.max(stepCount, min), max);
    }
    result[axis] = +(low + lowRate * stepCount * step).toFixed(9);
    result[axis + 2] = +(high + highRate * stepCount * step).toFixed(9);
  }
  return result;
}

/** Return the [x, y] of a pointer event, where `element` shows the `xyxy` box `view`. */
export function getEventPoint(event, element, [x1, y1, x2, y2]) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [
    x1 + ((event.clientX - left) / width) * (x2 - x1),
    y1 + ((event.clientY - top) / height) * (y2 - y1),
  ];
}

export class BoxEditor {
  #parent;
  #callbacks;
  #options = {};
  #drag = null;

  /**
   * Append an editor to the positioned element `parent`. Call `update` to show it.
   * `onChange(box)` runs at each change, and `onCommit(box)` after a drag or a key press.
   */
  constructor(parent, { onChange, onCommit } = {}) {
    this.#parent = parent;
    this.#callbacks = { onChange, onCommit };
    const element = (this.element = parent.appendChild(document.createElement("div")));
    element.className = "yc-box";
    element.tabIndex = 0;
    element.setAttribute("role", "application");
    element.setAttribute("aria-roledescription", "draggable box");
    const grips = GRIPS.map(grip => `<div data-grip="${grip}"></div>`).join("");
    element.innerHTML = `<div class="yc-box-body">${grips}</div>`;
    element.addEventListener("pointerdown", event => {
      const grip = event.target.dataset.grip ?? this.#getBodyGrip(event);
      this.startDrag(event, grip);
    });
    element.addEventListener("pointermove", event => this.#continueDrag(event));
    element.addEventListener("lostpointercapture", event => this.#endDrag(event));
    element.addEventListener("keydown", event => this.#handleKey(event));
    // A long press would open a context menu and cancel the drag.
    element.addEventListener("contextmenu", event => {
      if (!this.#drag) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  get box() {
    return this.#options.box;
  }

  /** Whether a pointer is down on the box and has moved. */
  get isDragging() {
    return Boolean(this.#drag?.hasMoved);
  }

  /**
   * Change any of these options. Boxes are `xyxy`, and sizes [width, height], in one unit.
   *   box, label: the box and its accessible name. `box` is ignored during a drag.
   *   view: the box that `parent` shows.
   *   region, centerRegion: where the box and its center stay. `region` defaults to `view`.
   *   minSize, maxSize, step: limits of the size, and the multiple by which an edge moves.
   *   mode: "free" (the default), "move" (a fixed size) or "centered" (a fixed center).
   */
  update(options) {
    Object.assign(this.#options, options, this.#drag && { box: this.box });
    const { box, view, label, mode = "free" } = this.#options;
    const [x1, y1, x2, y2] = box.map(
      (value, index) => (100 * (value - view[index % 2])) / (view[2 + (index % 2)] - view[index % 2]),
    );
    this.element.style.inset = `${y1}% ${100 - x2}% ${100 - y2}% ${x1}%`;
    this.element.dataset.mode = mode;
    this.element.setAttribute("aria-label", `${label}. ${KEY_HELP[mode]}`);
  }

  /** Follow the pointer of a `pointerdown` event with `grip`. Use "se" to draw a new box. */
  startDrag(event, grip) {
    if (event.button !== 0 || this.#drag) return;
    event.preventDefault();
    this.element.focus({ preventScroll: true, focusVisible: false });
    this.element.setPointerCapture(event.pointerId);
    this.#drag = { grip, box: this.box, event, point: this.#getPoint(event), hasMoved: false };
  }

  /** Move the box's center as near to `point` as its limits allow. */
  moveTo(point) {
    const offset = point.map((value, axis) => value - (this.box[axis] + this.box[axis + 2]) / 2);
    this.#applyOffset(this.box, "", offset);
    this.#callbacks.onCommit?.(this.box);
  }

  #getPoint(event) {
    return getEventPoint(event, this.#parent, this.#options.view);
  }

  /** A centered box cannot move, so its body acts as the nearest corner. */
  #getBodyGrip(event) {
    if (this.#options.mode !== "centered") return "";
    const [x, y] = getEventPoint(event, this.element, [-1, -1, 1, 1]);
    return (y < 0 ? "n" : "s") + (x < 0 ? "w" : "e");
  }

  #continueDrag(event) {
    const drag = this.#drag;
    if (event.pointerId !== drag?.event.pointerId) return;
    const distance = Math.hypot(event.x - drag.event.x, event.y - drag.event.y);
    drag.hasMoved ||= distance >= DRAG_THRESHOLD_PX;
    if (!drag.hasMoved) return;
    const offset = this.#getPoint(event).map((value, axis) => value - drag.point[axis]);
    this.#applyOffset(drag.box, drag.grip, offset);
  }

  #endDrag(event) {
    if (event.target !== this.element || event.pointerId !== this.#drag?.event.pointerId) return;
    this.#drag = null;
    this.#callbacks.onCommit?.(this.box);
  }

  #handleKey(event) {
    const { mode = "free", step = 1 } = this.#options;
    const direction = ARROWS[event.key];
    if (!direction || event.ctrlKey || event.metaKey || event.altKey || this.#drag) return;
    event.preventDefault();
    event.stopPropagation();
    const resizes = mode === "centered" || (mode === "free" && event.shiftKey);
    this.#applyOffset(this.box, resizes ? "se" : "", [direction[0] * step, direction[1] * step]);
    this.#callbacks.onCommit?.(this.box);
  }

  #applyOffset(startBox, grip, offset) {
    const limits = { ...this.#options, region: this.#options.region ?? this.#options.view };
    const box = adjustBox(startBox, grip, offset, limits);
    if (box.every((value, index) => value === this.box[index])) return;
    this.#options.box = box;
    this.update({});
    this.#callbacks.onChange?.(box);
  }
}
