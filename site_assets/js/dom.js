// Small helpers for building a page. Strings go in as text, and never as HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} className @param {...(Node | string)} children */
export const box = (className, ...children) => element("div", { className }, ...children);

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** @param {string} text @param {HTMLElement} control */
export const labelled = (text, control) => element("label", {}, text, control);

/** @param {Node} picture @param {Node | string} caption */
export const figure = (picture, caption) =>
  element("figure", {}, picture, element("figcaption", {}, caption));

/** @param {HTMLSelectElement} select @param {string[]} choices */
export function offer(select, choices) {
  select.replaceChildren(...choices.map((choice) => new Option(choice)));
  return select;
}

/** @param {string[]} choices @param {() => void} onchange */
export const menu = (choices, onchange) => offer(element("select", { onchange }), choices);
