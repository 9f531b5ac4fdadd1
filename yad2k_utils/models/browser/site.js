// Downloads from the site's detector directory, and the two runtimes that are in it.
// A network is an async function from one Float32Array and its shape to a list of { data, shape }.
(directoryUrl) => {
  const resolveUrl = (path) => new URL(path, directoryUrl).href;

  async function fetchBytes(path, options) {
    let reason;
    try {
      const response = await fetch(resolveUrl(path), options);
      if (response.ok) return new Uint8Array(await response.arrayBuffer());
      reason = `HTTP ${response.status}`;
    } catch (error) {
      reason = error.message;
    }
    throw new Error(
      `Could not download ${resolveUrl(path)} (${reason}). Check the connection and try again.`,
    );
  }

  let liteRt;

  return {
    fetchText: async (path) =>
      new TextDecoder().decode(await fetchBytes(path, { cache: "no-cache" })),

    /** Use any cached copy that has the right hash. */
    fetchPart(digest) {
      const path = `parts/${digest}.bin`;
      const bytes = digest.match(/../g).map((hex) => parseInt(hex, 16));
      const integrity = `sha256-${btoa(String.fromCharCode(...bytes))}`;
      return fetchBytes(path, { integrity, cache: "force-cache" })
        .catch(() => fetchBytes(path, { integrity, cache: "reload" }));
    },

    async loadLiteRtNetwork(content) {
      const { Tensor, loadAndCompile, loadLiteRt } = await import(resolveUrl("litert/index.js"));
      liteRt ??= await loadLiteRt(resolveUrl("litert/"));
      const model = await loadAndCompile(content, { accelerator: "wasm" });
      return async (data, shape) => {
        const tensors = [new Tensor(data, shape)];
        try {
          tensors.push(...(await model.run([tensors[0]])));
          return tensors.slice(1).map((tensor) => ({
            data: tensor.toTypedArray(),
            shape: tensor.type.layout.dimensions,
          }));
        } finally {
          for (const tensor of tensors) tensor.delete();
        }
      };
    },

    async loadOnnxNetwork(content) {
      const ort = await import(resolveUrl("onnxruntime/ort.wasm.bundle.min.mjs"));
      ort.env.wasm.numThreads = 1; // More would need cross-origin isolation headers.
      const session = await ort.InferenceSession.create(content);
      return async (data, shape) => {
        const feeds = { [session.inputNames[0]]: new ort.Tensor(data, Array.from(shape)) };
        const outputs = await session.run(feeds);
        return session.outputNames.map((name) => ({
          data: outputs[name].data,
          shape: outputs[name].dims,
        }));
      };
    },
  };
};
