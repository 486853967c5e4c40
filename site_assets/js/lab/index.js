// The lab: turn the knobs, and see the recorded runs of that setting, with its code.

import { box, button, element } from "../dom.js";
import { challenge } from "./challenge.js";
import { explorer } from "./explore.js";
import { knobsFor } from "./settings.js";

const place = /** @type {HTMLElement} */ (document.querySelector("[data-lab]"));
const response = await fetch(place.dataset.lab ?? "");
/** @type {import("./settings.js").Lab} */
const lab = await response.json();
const [command, , program] = document.querySelectorAll(".lab__code pre > code");

const { panel, current } = knobsFor(lab, turned);
const modes = { Explore: explorer(lab, current), Challenge: challenge(lab, current) };
const stage = box("lab__stage");
let [mode, before] = [modes.Explore, current()];

const switches = Object.entries(modes).map(([name, each]) => {
  const choose = button(name, () => {
    mode = each;
    for (const other of switches) other.ariaPressed = `${other === choose}`;
    stage.replaceChildren(mode.view);
    mode.show();
  });
  return choose;
});

function turned() {
  const setting = current();
  mode.show();
  command.replaceChildren(
    ...setting.command
      .split(/( )/)
      .map((word) => (word === " " ? word : element("span", { className: "whole" }, word))),
  );
  program.replaceChildren(
    ...setting.code.flatMap((line) => [
      before.code.includes(line) ? lab.lines[line] : element("mark", {}, lab.lines[line]),
      "\n",
    ]),
  );
  before = setting;
}

place.className = "toy lab";
place.append(box("controls lab__modes", ...switches), panel, stage);
switches[0].click();
