// Image codecs and text rendering for the kernel's worker. Arrays are returned as { data, shape }.
({
  /** Decode a file to upright RGB on white, as Pillow does: with no color management. */
  async decode(bytes, maxPixels) {
    const bitmap = await createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" })
      .catch(() => {
        throw new Error(
          "damaged, or not an image in a format that this browser reads; " +
            "save it as JPEG, PNG or WebP",
        );
      });
    try {
      const { width, height } = bitmap;
      if (width * height > maxPixels) {
        throw new Error(`over the site's limit of ${maxPixels / 1e6} megapixels; scale it down`);
      }
      // A canvas has a size limit, above which it is blank, so the image is read in tiles.
      const side = 2048;
      const canvas = new OffscreenCanvas(Math.min(width, side), Math.min(height, side));
      const context = canvas.getContext("2d", { willReadFrequently: true });
      const data = new Uint8Array(width * height * 3);
      context.fillStyle = "white";
      for (let top = 0; top < height; top += side) {
        for (let left = 0; left < width; left += side) {
          const columns = Math.min(side, width - left);
          const rows = Math.min(side, height - top);
          context.fillRect(0, 0, side, side);
          context.drawImage(bitmap, -left, -top);
          const rgba = context.getImageData(0, 0, columns, rows).data;
          for (let row = 0, source = 0; row < rows; row++) {
            let target = ((top + row) * width + left) * 3;
            for (let column = 0; column < columns; column++, source++) {
              data[target++] = rgba[source++];
              data[target++] = rgba[source++];
              data[target++] = rgba[source++];
            }
          }
        }
      }
      return { data, shape: [height, width, 3] };
    } finally {
      bitmap.close();
    }
  },

  /** Encode RGBA bytes as the MIME `type`, with a `quality` from 0 to 1. */
  async encode(rgba, width, height, type, quality) {
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(rgba), width), 0, 0);
    return (await canvas.convertToBlob({ type, quality })).arrayBuffer();
  },

  /** Draw one line of black text, 1.3 em high, as RGBA. */
  renderText(text, fontSize) {
    const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const font = (context.font = `${fontSize}px sans-serif`);
    const width = Math.max(1, Math.ceil(context.measureText(text).width));
    const height = Math.round(1.3 * fontSize);
    Object.assign(context.canvas, { width, height }); // This resets the font.
    context.font = font;
    context.fillText(text, 0, fontSize);
    return { data: context.getImageData(0, 0, width, height).data, shape: [height, width, 4] };
  },
});
