// What there is to load. mlharbour/site/playground.py writes it from the records.

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {string} scale
 * @property {string} accuracy
 * @property {string} dataset
 * @property {string[]} classes
 * @property {number[]} shape Channels, height and width.
 * @property {string} url
 * @property {number[]} mistakes The test images that it gets wrong.
 *
 * @typedef {object} Dataset
 * @property {string} name
 * @property {string} title
 * @property {string} best The model whose augmentation is shown.
 * @property {number[]} labels
 * @property {string | null} sheets
 * @property {number} imagesPerSheet
 * @property {number} versions
 */

/** @param {string} url */
export async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be loaded (${response.status})`);
  return response;
}

const address = document.querySelector("[data-catalogue]")?.getAttribute("data-catalogue");

/** @type {{runtime: string, photo: string, models: Model[], datasets: Dataset[]}} */
export const catalogue = await (await download(address ?? "")).json();

/** @param {string} dataset */
export const modelsOf = (dataset) => catalogue.models.filter((model) => model.dataset === dataset);

/** @param {Model} model */
export const titleOf = ({ name, scale }) => (scale === "full" ? name : `${name} (${scale})`);
