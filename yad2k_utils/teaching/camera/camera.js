// The camera view. widget.py has the kernel's side of the protocol.

const FRAME_TIMEOUT_MS = 60_000;
const MIN_FRAME_INTERVAL_MS = 33;
const RATE_WINDOW_FRAMES = 10;
const CAMERA_ERRORS = {
  NotAllowedError:
    "Permission to use the camera was denied. Allow it for this page in the browser's address " +
    "bar, and start again. An editor such as VS Code never allows it: use JupyterLab.",
  NotFoundError: "No camera was found. Connect one, and start again.",
  NotReadableError: "The camera could not be opened. Close any program that is using it.",
};
const TEMPLATE = `
  <div class="yc-camera-controls">
    <button type="button"></button>
    <label>Score threshold
      <input type="range" min="0.05" max="1" step="0.01" value="0.3"> <output>0.30</output>
    </label>
  </div>
  <div class="yc-camera-stage">
    <video muted playsinline aria-label="The camera's image"></video>
    <div class="yc-camera-overlay"></div>
    <p class="yc-camera-message" role="status"></p>
  </div>
  <p class="yc-camera-summary"></p>`;

async function openCamera() {
  if (!navigator.mediaDevices) {
    throw new Error("A browser offers its camera only to an https:// or localhost address.");
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  } catch (error) {
    throw new Error(CAMERA_ERRORS[error.name] ?? `The camera failed: ${error.message}`);
  }
}

/** Return the video's current frame as JPEG bytes, no larger than the network's input. */
function captureFrame(video, canvas, longestSide) {
  const scale = Math.min(1, longestSide / Math.max(video.videoWidth, video.videoHeight));
  canvas.width = Math.round(video.videoWidth * scale);
  canvas.height = Math.round(video.videoHeight * scale);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  // On a busy page, `toBlob` waits up to a second for an idle period.
  const base64 = canvas.toDataURL("image/jpeg", 0.9).split(",")[1];
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)).buffer;
}

/** Send one request, and resolve with its reply. Progress reports go to `onProgress`. */
async function sendRequest({ model, replies, signal, onProgress }, request, buffers = []) {
  signal.throwIfAborted();
  const id = Math.random(); // Every view of the widget receives every reply.
  const { promise, resolve, reject } = Promise.withResolvers();
  const abort = () => reject(signal.reason);
  const receive = () => {
    const reply = JSON.parse(replies.get("value"));
    if (reply.id !== id) return;
    if (reply.progress) onProgress(reply.progress);
    else if (reply.error) reject(new Error(reply.error));
    else resolve(reply);
  };
  signal.addEventListener("abort", abort);
  replies.on("change:value", receive);
  model.send({ id, ...request }, undefined, buffers);
  return promise.finally(() => {
    signal.removeEventListener("abort", abort);
    replies.off("change:value", receive);
  });
}

/**
 * Call `detectFrame`, which resolves with the kernel's time in milliseconds, until it rejects.
 *
 * A frame is sent shortly before the kernel finishes the previous one, so that the kernel does not
 * wait for the capture and the frame is still recent. At most two are unanswered.
 */
async function runFrameLoop(detectFrame) {
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  for (let previous = await detectFrame(); ; ) {
    const current = detectFrame();
    current.catch(() => {}); // If `previous` rejects, nothing else awaits `current`.
    const minInterval = sleep(MIN_FRAME_INTERVAL_MS);
    await Promise.race([current, sleep(0.7 * (await previous))]);
    await minInterval;
    previous = current;
  }
}

function render({ model, el }) {
  el.innerHTML = TEMPLATE;
  const [button, slider, readout, video, overlay, message, summary] = [
    ...["button", "input", "output", "video"],
    ...[".yc-camera-overlay", ".yc-camera-message", ".yc-camera-summary"],
  ].map((selector) => el.querySelector(selector));
  let session = null; // An AbortController, while the camera is on or starting.

  function showMessage(text, isError = false) {
    message.textContent = text;
    message.classList.toggle("yc-error", isError);
  }

  function stop(text = "The camera is off.", isError = false) {
    session?.abort();
    session = video.srcObject = null;
    overlay.innerHTML = summary.textContent = "";
    button.textContent = "Start the camera";
    showMessage(text, isError);
  }

  async function run(signal) {
    showMessage("Waiting for the camera…");
    const stream = await openCamera();
    const [track] = stream.getVideoTracks();
    // The camera is never left on while its view is hidden or has lost its kernel.
    const watchdog = setInterval(() => {
      if (!el.checkVisibility() || el.closest(".jupyter-widgets-disconnected")) stop();
    }, 500);
    const release = () => (track.stop(), clearInterval(watchdog));
    if (signal.aborted) return release(); // Stopped during the permission prompt.
    signal.addEventListener("abort", release);
    track.onended = () => stop("The camera was disconnected.", true);
    video.srcObject = stream;
    await video.play();

    showMessage("Loading the model…");
    const repliesId = model.get("replies").replace("IPY_MODEL_", "");
    const replies = await model.widget_manager.get_model(repliesId);
    const channel = { model, replies, signal, onProgress: showMessage };
    const { longestSide } = await sendRequest(channel, { type: "start" });
    showMessage("");
    const canvas = document.createElement("canvas");
    let times = [performance.now()];
    let frameCount = 0;
    await runFrameLoop(async () => {
      const timeout = setTimeout(
        () => stop("The kernel does not answer. When it is idle, start again.", true),
        FRAME_TIMEOUT_MS,
      );
      const request = { type: "frame", scoreThreshold: slider.valueAsNumber };
      const reply = await sendRequest(channel, request, [captureFrame(video, canvas, longestSide)])
        .finally(() => clearTimeout(timeout));
      times = [...times.slice(-RATE_WINDOW_FRAMES), performance.now()];
      const rate = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
      overlay.innerHTML = reply.overlay;
      summary.textContent = `${rate.toFixed(1)} frames a second: ${reply.counts}`;
      summary.dataset.frameCount = ++frameCount;
      return reply.milliseconds;
    });
  }

  slider.oninput = () => (readout.value = slider.valueAsNumber.toFixed(2));
  button.onclick = () => {
    if (session) return stop();
    const { signal } = (session = new AbortController());
    button.textContent = "Stop the camera";
    run(signal).catch((error) => signal.aborted || stop(error.message, true));
  };
  stop();
  return () => stop();
}

export default { render };
