const MIN_ZOOM = 0.7; // 18 px text: any smaller is lost at the back of a hall
const MIN_PRINT_ZOOM = 0.2; // a printed slide cannot scroll
const MIN_SCALE = 0.62; // 16 px text: a smaller window reflows, but an 800x600 projector does not
const MIN_SWIPE_PX = 50;

const getElement = (id) => document.getElementById(id);
const getSteps = (slide) => [...slide.querySelectorAll(".step")];
const isReflowed = () => document.body.className === "reflow";
const slides = [...document.querySelectorAll(".slide")];
const stops = slides.flatMap((slide) => getSteps(slide).map((_, step) => ({ slide, step })));
let current = 0;
let isPrinting = false;

// Fonts differ between machines, so a full slide is fitted here, not when it is exported.
function fitSlide(slide, minZoom = MIN_ZOOM) {
  const overflows = () =>
    slide.scrollHeight > slide.clientHeight || slide.scrollWidth > slide.clientWidth;
  for (let percent = 100; percent >= minZoom * 100; percent -= 2) {
    slide.firstElementChild.style.zoom = percent / 100;
    if (isReflowed() || !overflows()) break;
  }
}

function updateLayout() {
  if (isPrinting) return;
  // A phone's innerWidth grows with content that overflows, and clientWidth does not.
  const { clientWidth, clientHeight } = document.documentElement;
  const scale = Math.min(clientWidth / 1280, clientHeight / 720);
  document.body.className = scale < MIN_SCALE ? "reflow" : "scaled";
  document.body.style.setProperty("--scale", scale);
  slides.forEach((slide) => slide.classList.toggle("current", slide === stops[current].slide));
  fitSlide(stops[current].slide);
}

function showStop(index) {
  current = Math.max(0, Math.min(index, stops.length - 1));
  const { slide, step } = stops[current];
  const number = slides.indexOf(slide) + 1;
  const notes = slide.querySelector(":scope > template").innerHTML;
  getSteps(slide).forEach((part, index) => part.classList.toggle("waiting", index > step));
  getElement("counter").textContent = `${number} / ${slides.length}`;
  getElement("progress").style.width = `${(100 * number) / slides.length}%`;
  getElement("keys").hidden = number > 1;
  getElement("notes").innerHTML = notes || "<p>This slide has no notes.</p>";
  getElement("notes").scrollTop = 0;
  getElement("notes-button").classList.toggle("has-notes", Boolean(notes));
  updateLayout();
  if (!step) scrollTo(0, 0);
  else if (isReflowed()) getSteps(slide)[step].scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${number}`);
}

function showAddressedSlide() {
  showStop(stops.findIndex(({ slide }) => slide === slides[location.hash.slice(1) - 1]));
}

function toggleNotes() {
  getElement("notes-button").ariaExpanded = !getElement("notes").toggleAttribute("hidden");
}

const goForward = () => showStop(current + 1);
const goBack = () => showStop(current - 1);
const actions = {
  arrowright: goForward,
  arrowdown: goForward,
  pagedown: goForward,
  " ": (event) => (event.shiftKey ? goBack() : goForward()),
  arrowleft: goBack,
  arrowup: goBack,
  pageup: goBack,
  home: () => showStop(0),
  end: () => showStop(Infinity),
  n: toggleNotes,
  f: () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const activatesControl = key === " " && event.target.matches("input, summary, button");
  const scrollsPage = isReflowed() && ["arrowup", "arrowdown"].includes(key);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (!actions[key] || activatesControl || scrollsPage || hasModifier) return;
  event.preventDefault();
  actions[key](event);
});

addEventListener("click", (event) => {
  // Space activates a focused control, so only a control reached by keyboard keeps the focus.
  if (event.detail) event.target.closest("summary, button")?.blur();
  const picture = isReflowed() && event.target.closest(".picture");
  if (!picture) return;
  const fraction = event.offsetX / event.target.clientWidth;
  picture.classList.toggle("enlarged");
  picture.scrollLeft = fraction * picture.scrollWidth - picture.clientWidth / 2;
});

// A horizontal drag is a swipe unless it pans a zoomed page or scrolls a wide element.
let swipeStart = null;
addEventListener("touchstart", (event) => {
  const isScroller = (node) =>
    node.scrollWidth > node.clientWidth + 1 && getComputedStyle(node).overflowX === "auto";
  const pans = visualViewport.scale > 1.05 || event.composedPath().some(isScroller);
  swipeStart = event.touches.length === 1 && !pans ? event.touches[0] : null;
});
addEventListener("touchend", ({ changedTouches: [end] }) => {
  if (!swipeStart) return;
  const [dx, dy] = [end.clientX - swipeStart.clientX, end.clientY - swipeStart.clientY];
  if (Math.abs(dx) >= Math.max(MIN_SWIPE_PX, 2 * Math.abs(dy))) (dx < 0 ? goForward : goBack)();
});

addEventListener("beforeprint", () => {
  isPrinting = true;
  document.body.className = "scaled";
  slides.forEach((slide) => slide.classList.add("current"));
  slides.forEach((slide) => fitSlide(slide, MIN_PRINT_ZOOM));
});
addEventListener("afterprint", () => {
  isPrinting = false;
  updateLayout();
});

getElement("forward").onclick = goForward;
getElement("back").onclick = goBack;
getElement("notes-button").onclick = toggleNotes;
addEventListener("hashchange", showAddressedSlide);
// Images have their sizes at "load", and "toggle" opens an answer.
for (const type of ["resize", "load"]) addEventListener(type, updateLayout);
addEventListener("toggle", updateLayout, true);
showAddressedSlide();
