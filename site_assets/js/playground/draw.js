// Draw a digit with a mouse or a finger.

import { box, button, figure } from "../dom.js";
import { bars, percent, refresher, statusLine } from "./answer.js";
import { modelsOf } from "./catalogue.js";
import { likeMnist, paint } from "./digit.js";
import { inside } from "./inside.js";
import { blank, picture } from "./pixels.js";
import { placeOfLargest, probabilities } from "./run.js";

const [PAD, PEN] = [560, 30];

/** @param {Element} place */
export function draw(place) {
  const [model] = modelsOf("mnist");
  /** @type {import("./digit.js").Stroke[]} */
  const strokes = [];
  /** @type {number | null} */
  let drawingPointer = null;
  const [pad, seen, shares, status, insides] = [
    blank(PAD),
    box(""),
    box(""),
    statusLine(),
    inside(),
  ];

  const ask = refresher(status, async () => {
    const isDrawn = strokes.length > 0;
    const pixels = isDrawn ? likeMnist(strokes) : new Float32Array(28 * 28);
    seen.replaceChildren(picture(pixels, model.shape, "The digit as the model sees it"));
    if (isDrawn && !status.dataset.answer) status.textContent = "Loading the model…";
    const found = isDrawn ? await probabilities(model, pixels) : model.classes.map(() => 0);
    const best = placeOfLargest(found);
    shares.replaceChildren(bars(model.classes, found));
    status.dataset.answer = isDrawn ? model.classes[best] : "";
    status.textContent = isDrawn
      ? `${model.name} reads a ${model.classes[best]}, at ${percent(found[best])}.`
      : "Draw in the black square.";
    if (drawingPointer === null) insides.look(isDrawn ? { model, pixels } : null);
  });

  function changed() {
    paint(pad, strokes, PEN);
    ask();
  }

  /** @param {PointerEvent} event */
  function extend({ pointerId, clientX, clientY }) {
    if (pointerId !== drawingPointer) return;
    const { left, top, width } = pad.canvas.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top].map((each) =>
      Math.max(0, Math.min(PAD, (PAD * each) / width)),
    );
    strokes.at(-1)?.push({ x, y });
    changed();
  }

  Object.assign(pad.canvas, { className: "pad", role: "img", ariaLabel: "A square to draw in" });
  pad.canvas.onpointerdown = (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    drawingPointer = event.pointerId;
    pad.canvas.setPointerCapture(drawingPointer);
    strokes.push([]);
    extend(event);
  };
  pad.canvas.onpointermove = extend;
  pad.canvas.onlostpointercapture = () => {
    drawingPointer = null;
    changed();
  };

  /** @param {number} kept */
  function keep(kept) {
    strokes.length = Math.max(0, kept);
    changed();
  }

  const [undo, clear] = [
    button("Undo", () => keep(strokes.length - 1)),
    button("Clear", () => keep(0)),
  ];
  place.replaceChildren(
    box(
      "toy__row",
      box("toy__pad", pad.canvas, box("controls", undo, clear)),
      figure(seen, "What it sees"),
      shares,
    ),
    status,
    insides.panel,
  );
  changed();
}
