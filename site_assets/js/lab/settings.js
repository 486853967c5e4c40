// The recorded settings, and the knobs that choose one. Every turn of them has its own runs.

import { box, element } from "../dom.js";

/**
 * @typedef {object} Setting
 * @property {string[]} values One for each knob.
 * @property {string} command
 * @property {number[]} code Its program, as places in `lines`.
 * @property {number} diverged How many seeds did.
 * @property {number[]} halves The mean accuracy on each half of the validation images.
 * @property {number[][]} validation For each seed that finished, a value for each epoch.
 * @property {number[][]} training
 * @property {number[][]} loss
 *
 * @typedef {object} Lab
 * @property {{title: string, values: string[]}[]} knobs
 * @property {Setting[]} settings
 * @property {string[]} lines
 * @property {string[]} start
 */

/** @type {Record<string, string>} */
const WORDS = { true: "on", false: "off", adam: "Adam", "sgd-momentum": "SGD with momentum" };

/** @param {string} value */
const worded = (value) => WORDS[value] ?? value;

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** Where it differs from `others`, or all of it. @param {Lab} lab @param {Setting} setting */
export function describe({ knobs }, { values }, /** @type {Setting[]} */ others = []) {
  const differs = (/** @type {number} */ knob) =>
    others.length < 2 || others.some((other) => other.values[knob] !== values[knob]);
  return knobs
    .flatMap(({ title }, knob) => (differs(knob) ? `${title} ${worded(values[knob])}` : []))
    .join(" · ");
}

/** @param {Setting} setting */
export const divergence = ({ diverged, loss }) =>
  `The loss became NaN or infinite in ${diverged} of ${diverged + loss.length} seeds.`;

/** Radio buttons, so that the arrow keys turn a knob. @param {Lab} lab @param {() => void} onchange */
export function knobsFor(lab, onchange) {
  const chosen = [...lab.start];
  const groups = lab.knobs.map(({ title, values }, knob) => {
    const choices = values.map((value) => {
      const input = element("input", { type: "radio", name: `knob-${knob}`, value });
      input.checked = value === chosen[knob];
      input.onchange = () => {
        chosen[knob] = value;
        onchange();
      };
      return element("label", {}, input, element("span", {}, worded(value)));
    });
    return element("fieldset", {}, element("legend", {}, title), ...choices);
  });
  const byValues = new Map(lab.settings.map((setting) => [setting.values.join(), setting]));
  const current = () => /** @type {Setting} */ (byValues.get(chosen.join()));
  return { panel: box("knobs", ...groups), current };
}
