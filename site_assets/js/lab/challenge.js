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
  if (choice.diverged) return "Every setting that you tried diverged. Try a lower learning rate.";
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
  const status = element("p", { role: "status", tabIndex: -1 });
  const [list, curve] = [element("ol"), box("one-plot")];
  const next = button("", () => {
    if (tries.includes(current())) return;
    if (tries.push(current()) === TRIES) end();
    else show();
  });
  const stop = button("Stop, and take my best", end);
  const again = button("Play again", () => {
    [tries, isOver] = [[], false];
    show();
    next.focus();
  });

  function end() {
    isOver = true;
    show();
    status.focus(); // the button that had the focus is gone
  }

  function show() {
    const [setting, left] = [current(), TRIES - tries.length];
    const isTried = tries.includes(setting);
    next.textContent = `Try this setting (${left} left)`;
    next.ariaDisabled = `${isTried}`;
    [next.hidden, stop.hidden, again.hidden] = [isOver, isOver || !tries.length, !isOver];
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
    const loss = { title: "Training loss", isAccuracy: false, lines, run: "lab" };
    curve.replaceChildren(isTried && setting.loss.length ? chart(loss, "Loss by epoch") : "");
  }
  return {
    view: box("", box("controls", next, stop), status, list, box("controls", again), curve),
    show,
  };
}
