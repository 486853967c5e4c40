// The curves of the chosen setting, over those of any that are pinned.

import { chart } from "../chart.js";
import { box, button, element } from "../dom.js";
import { describe, divergence, percent } from "./settings.js";

/** @typedef {import("./settings.js").Setting} Setting */

const MOST_PINNED = 5; // the charts have six colours

/** @param {import("./settings.js").Lab} lab @param {() => Setting} current */
export function explorer(lab, current) {
  /** @type {Setting[]} */
  let pinned = [];
  const [summary, charts] = [element("p", { role: "status" }), box("plots")];
  const pin = button("", () => {
    const others = pinned.filter((each) => each !== current());
    pinned = others.length < pinned.length ? others : [...others, current()].slice(-MOST_PINNED);
    show();
  });
  const clear = button("Unpin all", () => {
    pinned = [];
    pin.focus();
    show();
  });

  function show() {
    const setting = current();
    const all = [...new Set([...pinned, setting])];
    const drawn = all.filter((each) => each.loss.length);
    /** @param {Setting} each */
    const label = (each) => (all.length > 1 ? describe(lab, each, all) : "Validation");
    /** @type {import("../chart.js").Line[]} */
    const scores = drawn.map((each) => ({ label: label(each), seeds: each.validation }));
    if (all.length === 1)
      scores.unshift({ label: "Training", seeds: setting.training, dashed: true });
    const losses = drawn.map((each) => ({
      label: all.length > 1 ? label(each) : "Training",
      seeds: each.loss,
    }));
    const title = all.length > 1 ? "Validation accuracy" : "Accuracy";
    charts.replaceChildren(
      ...(drawn.length
        ? [
            chart({ title, isAccuracy: true, lines: scores, run: "lab" }, `${title} by epoch`),
            chart(
              { title: "Training loss", isAccuracy: false, lines: losses, run: "lab" },
              "Loss by epoch",
            ),
          ]
        : []),
    );
    const ends = setting.validation.map((seed) => percent(seed[seed.length - 1]));
    summary.textContent = [
      setting.diverged ? divergence(setting) : "",
      ...pinned.map((each) =>
        drawn.includes(each) || each === setting ? "" : `${label(each)} diverged.`,
      ),
      ends.length ? `On validation, the seeds end at ${ends.join(", ")}.` : "",
    ].join(" ");
    pin.textContent = pinned.includes(setting) ? "Unpin this setting" : "Pin this setting";
    clear.hidden = !pinned.length;
  }
  return { view: box("", summary, charts, box("controls", pin, clear)), show };
}
