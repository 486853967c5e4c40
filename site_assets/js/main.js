// Load only the scripts that this page has a use for.

import { button } from "./dom.js";

const scripts = {
  "table.sortable": () => import("./tables.js"),
  "details[id]": () => import("./details.js"),
  "img[data-curves]": () => import("./curves.js"),
  "[data-fault]": () => import("./puzzles.js"),
  "[data-convolution]": () => import("./convolution.js"),
  "[data-lab]": () => import("./lab/index.js"),
  "[data-catalogue]": () => import("./playground/index.js"),
};

/** @param {string} selector Of the places that the script was to fill. */
function apologise(selector) {
  for (const place of document.querySelectorAll(`:is(${selector}):empty`)) {
    const again = button("Try again", () => location.reload());
    place.className = "toy status";
    place.append("This could not be loaded. Check your connection. ", again);
  }
}

/** @type {Record<string, string>} */
const places = {
  "[data-catalogue]": "[data-toy]",
  "[data-convolution]": "[data-convolution]",
  "[data-lab]": "[data-lab]",
};

for (const [selector, load] of Object.entries(scripts)) {
  if (!document.querySelector(selector)) continue;
  load().catch((error) => {
    if (places[selector]) apologise(places[selector]);
    throw error;
  });
}
