// Replace each plot of curves with a chart that can be read off, and let runs be overlaid.

import { chart } from "./chart.js";
import { box, labelled, menu } from "./dom.js";

/** @typedef {import("./chart.js").Curves} Curves */

const plots = [...document.querySelectorAll("img")]
  .filter((image) => image.dataset.curves)
  .map((image) => {
    /** @type {Curves} */
    const curves = JSON.parse(image.dataset.curves ?? "");
    const [place, description] = [box("", chart(curves, image.alt)), image.alt];
    image.replaceWith(place);
    return { curves, place, description };
  });

/** @param {Curves} curves */
const namedLines = ({ run, lines }) =>
  lines.map((line) => ({ ...line, label: `${run}: ${line.label.toLowerCase()}` }));

/** @param {string} run @param {string} other */
function overlay(run, other) {
  for (const { curves, place, description } of plots.filter((plot) => plot.curves.run === run)) {
    const twin = plots.find(
      (plot) => plot.curves.run === other && plot.curves.title === curves.title,
    );
    const lines = twin ? [curves, twin.curves].flatMap(namedLines) : curves.lines;
    place.replaceChildren(chart({ ...curves, lines }, description));
  }
}

const runs = new Map(
  plots.flatMap(({ curves, place }) => (curves.run ? [[curves.run, place]] : [])),
);
for (const [run, place] of runs.size > 1 ? runs : []) {
  const others = [...runs.keys()].filter((each) => each !== run);
  const choice = menu(["nothing", ...others], () => overlay(run, choice.value));
  place.parentElement?.after(box("controls", labelled("Overlay", choice)));
}
