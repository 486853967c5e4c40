// Ten tries on one half of the validation images. The other half then judges the choice.

import { chart } from "../chart.js";
import { box, button, element } from "../dom.js";
import { describe, divergence, percent } from "./settings.js";

/** @typedef {import("./settings.js").Setting} Setting */

const TRIES = 10;

/** A setting that ever diverged ranks last. @param {Setting} setting @param {number} half */
const score = (setting, half) => (setting.diverged ? 0 : setting.halves[half]);

/** @param {Setting} setting @param {number} half */
const scoreText = (setting, half) =>
  setting.diverged ? "diverged" : percent(score(setting, half));

/** @param {Setting[]} settings @param {number} half */
const best = (settings, half) =>
  settings.reduce((one, other) => (score(other, half) > score(one, half) ? other : one));

/** @param {import("./settings.js").Lab} lab @param {Setting} choice */
function verdict(lab, choice) {
  const rank = 1 + lab.settings.filter((each) => score(each, 1) > score(choice, 1)).length;
  const winner = best(lab.settings, 1);
  return [
    `Your best try scored ${scoreText(choice, 0)} on the half that chose it, and`,
    `${scoreText(choice, 1)} on the other half, where it ranks ${rank} of ${lab.settings.length}.`,
    rank > 1 ? `The best there is ${scoreText(winner, 1)}: ${describe(lab, winner)}.` : "",
  ].join(" ");
}

/** @param {import("./settings.js").Lab} lab @param {() => Setting} current */
export function challenge(lab, current) {
  /** @type {Setting[]} */
  let tries = [];
  let isOver = false;
  const [status, list, curve] = [element("p", { role: "status" }), element("ol"), box("one-plot")];
  // One button takes each next step, so that the keyboard never loses its place.
  const next = button("", () => {
    if (isOver) [tries, isOver] = [[], false];
    else if (!tries.includes(current())) isOver = tries.push(current()) === TRIES;
    show();
  });
  const stop = button("Stop, and take my best", () => {
    isOver = true;
    next.focus();
    show();
  });

  function show() {
    const [setting, left] = [current(), TRIES - tries.length];
    const isTried = tries.includes(setting);
    next.textContent = isOver ? "Play again" : `Try this setting (${left} left)`;
    next.ariaDisabled = `${isTried && !isOver}`;
    stop.hidden = isOver || !tries.length;
    if (isOver) status.textContent = verdict(lab, best(tries, 0));
    else if (!isTried) status.textContent = "Set the knobs, and spend a try to see the score.";
    else if (setting.diverged) status.textContent = divergence(setting);
    else status.textContent = `This setting scores ${scoreText(setting, 0)}. Turn a knob.`;
    list.replaceChildren(
      ...tries.map((each) =>
        element("li", {}, element("b", {}, scoreText(each, 0)), ` ${describe(lab, each)}`),
      ),
    );
    // The validation curves are of both halves, so they would give the answer away.
    const lines = [{ label: "Training", seeds: setting.loss }];
    const loss = { title: "Training loss", isAccuracy: false, lines };
    curve.replaceChildren(isTried && setting.loss.length ? chart(loss, "Loss by epoch") : "");
  }
  return { view: box("", box("controls", next, stop), status, list, curve), show };
}
