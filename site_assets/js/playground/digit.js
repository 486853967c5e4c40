// Turn strokes into an image like MNIST's: scaled to fit 20 pixels, and centred on its mass.

import { blank, pixelsOf } from "./pixels.js";

/** @typedef {{x: number, y: number}[]} Stroke */

const [SIDE, BOX, PEN, FINER] = [28, 20, 2.6, 4];

/** @param {CanvasRenderingContext2D} context @param {Stroke[]} strokes @param {number} width */
export function paint(context, strokes, width) {
  context.reset();
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  Object.assign(context, { strokeStyle: "white", lineCap: "round", lineJoin: "round" });
  context.lineWidth = width;
  for (const stroke of strokes) {
    context.moveTo(stroke[0].x + 0.01, stroke[0].y); // so that a lone dot has a length
    for (const { x, y } of stroke) context.lineTo(x, y);
  }
  context.stroke();
}

/** The strokes are drawn again at the right size, so a tiny digit gets the same pen as a large one.
 * @param {Stroke[]} strokes */
export function likeMnist(strokes) {
  const points = strokes.flat();
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const scale = (BOX - PEN) / Math.max(Math.max(...xs) - left, Math.max(...ys) - top, 1);
  const context = blank(FINER * SIDE);

  /** @param {number} right @param {number} down */
  function drawnAt(right, down) {
    const moved = strokes.map((stroke) =>
      stroke.map(({ x, y }) => ({
        x: FINER * ((x - left) * scale + right),
        y: FINER * ((y - top) * scale + down),
      })),
    );
    paint(context, moved, FINER * PEN);
    return pixelsOf(context, [1, SIDE]);
  }

  const first = drawnAt(PEN, PEN);
  const mass = first.reduce((sum, ink) => sum + ink);
  const column = first.reduce((sum, ink, at) => sum + ink * (at % SIDE), 0) / mass;
  const row = first.reduce((sum, ink, at) => sum + ink * Math.floor(at / SIDE), 0) / mass;
  return drawnAt(PEN + SIDE / 2 - column, PEN + SIDE / 2 - row);
}
