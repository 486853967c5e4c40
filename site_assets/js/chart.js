// A line chart in SVG. Pointing at it, or the arrow keys, read off each line at an epoch.

import { box, element } from "./dom.js";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {number[][]} seeds For each seed, a value for each epoch.
 * @property {boolean} [dashed]
 *
 * @typedef {object} Curves
 * @property {string} title
 * @property {boolean} isAccuracy
 * @property {Line[]} lines
 * @property {string} [run] Set on a single run's curves, which can be laid over another's.
 */

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 220, 44, 328, 10, 186];

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.textContent = text;
  return made;
}

/** Round numbers that cover a range. @param {number} low @param {number} high */
function ticks(low, high, smallestStep = 1e-4) {
  const rough = Math.max((high - low) / 5, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(2, Math.ceil(high / step - 1e-9) - first + 1);
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** One value for each epoch. @param {Line} line @param {(values: number[]) => number} take */
const overSeeds = ({ seeds }, take) =>
  seeds[0].map((_, epoch) => take(seeds.map((seed) => seed[epoch])));

/** @param {Curves} curves @param {string} description */
export function chart({ title, isAccuracy, lines, run }, description) {
  const all = lines.flatMap((line) => line.seeds.flat());
  const epochs = Math.max(...lines.map((line) => line.seeds[0].length));
  // Single runs share one scale, so that their charts can be compared by eye.
  const levels = ticks(run ? 0 : Math.min(...all), run && isAccuracy ? 1 : Math.max(...all));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  /** @param {number} epoch */
  const x = (epoch) => LEFT + ((RIGHT - LEFT) * epoch) / epochs;
  /** @param {number} value */
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low);
  /** @param {number[]} values */
  const points = (values) => values.map((value, index) => `${x(index + 1)},${y(value)}`);

  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", tabindex: 0 });
  svg.ariaLabel = description;
  for (const level of levels) {
    const text = isAccuracy ? `${+(100 * level).toFixed(2)}%` : `${+level.toFixed(4)}`;
    svg.append(
      shape("path", { class: "chart__grid", d: `M${LEFT} ${y(level)}H${RIGHT}` }),
      shape("text", { x: LEFT - 5, y: y(level) + 4, "text-anchor": "end" }, text),
    );
  }
  for (const epoch of ticks(0, epochs, 1).filter((each) => each <= epochs)) {
    svg.append(shape("text", { x: x(epoch), y: BOTTOM + 15 }, `${epoch}`));
  }
  svg.append(shape("text", { x: x(epochs / 2), y: HEIGHT - 4 }, "Epoch"));

  const cursor = shape("path", { class: "chart__cursor" });
  const [heading, key] = [element("span"), box("chart__key")];
  const readers = lines.map((line, number) => {
    const [values, style] = [overSeeds(line, mean), `series-${number % 6}`];
    const lows = points(overSeeds(line, (seeds) => Math.min(...seeds)));
    const highs = points(overSeeds(line, (seeds) => Math.max(...seeds)));
    const className = line.dashed ? `${style} dashed` : style;
    const dot = shape("circle", { class: style, r: 3.5 });
    svg.append(
      shape("polygon", { class: style, points: [...lows, ...highs.reverse()].join(" ") }),
      shape("polyline", { class: className, points: points(values).join(" ") }),
      dot,
    );
    const reading = element("b");
    key.append(element("span", { className }, `${line.label} `, reading));
    return (/** @type {number} */ epoch) => {
      const at = Math.min(epoch, values.length);
      const value = values[at - 1];
      const text = isAccuracy ? `${(100 * value).toFixed(2)}%` : value.toFixed(3);
      reading.textContent = at < epoch ? `ended at ${text}` : text;
      dot.setAttribute("transform", `translate(${x(at)} ${y(value)})`);
    };
  });
  svg.append(cursor);

  let shown = epochs;
  /** @param {number} epoch */
  function read(epoch) {
    shown = Math.max(1, Math.min(epochs, Math.round(epoch)));
    heading.textContent = `epoch ${shown}`;
    cursor.setAttribute("d", `M${x(shown)} ${TOP}V${BOTTOM}`);
    for (const reader of readers) reader(shown);
  }
  svg.onpointermove = svg.onpointerdown = (event) => {
    const { left, width } = svg.getBoundingClientRect();
    read((epochs * (((event.clientX - left) * WIDTH) / width - LEFT)) / (RIGHT - LEFT));
  };
  svg.onfocus = svg.onblur = (event) => {
    for (const each of [heading, key]) each.ariaLive = event.type === "focus" ? "polite" : null;
  };
  svg.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) read(shown + step);
  };
  read(epochs);
  return box("chart", box("chart__title", element("b", {}, title), heading), svg, key);
}
