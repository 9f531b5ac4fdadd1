// Create a file of `byteCount` bytes in Emscripten's file system, whose first open() downloads it.
// Unlike FS.createLazyFile, a failed download is an OSError and not the end of the interpreter.
(FS, errorCodes, path, url, byteCount) => {
  FS.writeFile(path, "");
  const { node } = FS.lookupPath(path);
  const operations = node.stream_ops;
  node.usedBytes = byteCount;
  node.stream_ops = {
    ...operations,
    open(stream) {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
      request.open("GET", url, false);
      try {
        request.send();
      } catch {} // The status is then 0.
      if (request.status !== 200 || request.response.byteLength !== byteCount) {
        FS.closeStream(stream.fd);
        throw new FS.ErrnoError(errorCodes.ENETUNREACH);
      }
      node.contents = new Uint8Array(request.response);
      node.stream_ops = stream.stream_ops = operations;
    },
  };
}
