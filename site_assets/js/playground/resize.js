// Pillow's bicubic resizing. Small models are swayed by how a photo was shrunk, so the playground
// shrinks it as `mlharbour predict` does, and not as the browser would.

/** @param {number} distance */
function cubic(distance) {
  const x = Math.abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/**
 * Resize each row, and turn the rows into columns. Doing that twice resizes a picture.
 * @param {Float32Array} values @param {number} from The length of a row. @param {number} to
 */
function resizeRows(values, from, to) {
  const [rows, scale] = [values.length / from, from / to];
  const resized = new Float32Array(to * rows);
  for (let place = 0; place < to; place++) {
    const weights = Array.from({ length: from }, (_, at) =>
      cubic((at + 0.5 - (place + 0.5) * scale) / Math.max(scale, 1)),
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    weights.forEach((weight, at) => {
      for (let row = 0; weight !== 0 && row < rows; row++) {
        resized[place * rows + row] += (values[row * from + at] * weight) / total;
      }
    });
  }
  return resized.map((value) => Math.round(Math.max(0, Math.min(255, value))));
}

/** @param {Float32Array} pixels Square channels. @param {number} from @param {number} to */
export function resize(pixels, from, to) {
  const channels = Array.from({ length: pixels.length / from ** 2 }, (_, channel) => {
    const values = pixels.subarray(channel * from ** 2, (channel + 1) * from ** 2);
    return [...resizeRows(resizeRows(values, from, to), from, to)];
  });
  return Float32Array.from(channels.flat());
}
