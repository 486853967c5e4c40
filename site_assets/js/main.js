// Load only the scripts that this page has a use for.

const scripts = {
  "table.sortable": () => import("./tables.js"),
  "img[data-curves]": () => import("./curves.js"),
  "[data-convolution]": () => import("./convolution.js"),
  "[data-catalogue]": () => import("./playground/index.js"),
};

for (const [selector, load] of Object.entries(scripts)) {
  if (document.querySelector(selector)) load();
}

export {};
