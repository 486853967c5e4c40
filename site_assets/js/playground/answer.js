// Show a model's probabilities, and keep a slow answer from overwriting a newer one.

import { box, element } from "../dom.js";
import { placeOfLargest } from "./run.js";

/** Never rounded up to 100%, since no model is that sure. @param {number} share */
export const percent = (share) => `${(100 * Math.min(share, 0.999)).toFixed(1)}%`;

/** @param {string[]} classes @param {number[]} shares @param {number} [top] Show only so many. */
export function bars(classes, shares, top) {
  const places = [...classes.keys()];
  const shown = top ? places.sort((a, b) => shares[b] - shares[a]).slice(0, top) : places;
  const rows = shown.map((place) => {
    const bar = box("bars__bar");
    bar.style.setProperty("--share", `${shares[place]}`);
    const isAnswer = shares[place] > 0 && place === placeOfLargest(shares);
    const [name, share] = [classes[place], percent(shares[place])];
    return box(
      isAnswer ? "bars__answer" : "",
      element("span", {}, name),
      bar,
      element("span", {}, share),
    );
  });
  return box("bars", ...rows);
}

/**
 * Gives a function that asks for `work`. Asked while it is busy, it does it once more afterwards.
 * @param {HTMLElement} status Where a failure is told. @param {() => Promise<void>} work
 */
export function refresher(status, work) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      await work().catch((error) => status.replaceChildren(`That did not work: ${error.message}`));
    }
    isBusy = false;
  };
}

export const statusLine = (text = "") =>
  element("p", { className: "status", role: "status" }, text);
