// Run a model in the page. The runtime and each model are fetched when first needed.

import { catalogue, download } from "./catalogue.js";

/** @typedef {import("./catalogue.js").Model} Model */
/** @typedef {typeof import("onnxruntime-web")} Runtime */

/** @type {Map<Model, Promise<import("onnxruntime-web").InferenceSession>>} */
const sessions = new Map();

/** @returns {Promise<Runtime>} */
const runtime = () => import(new URL(catalogue.runtime, location.href).href);

/** @param {Model} model */
async function load(model) {
  try {
    const [ort, file] = await Promise.all([runtime(), download(model.url)]);
    ort.env.wasm.numThreads = 1; // more would need headers that a static host does not send
    return await ort.InferenceSession.create(await file.arrayBuffer());
  } catch (error) {
    sessions.delete(model); // so that the next attempt asks again
    throw error;
  }
}

/**
 * The logits, and the maps of each layer.
 * @param {Model} model @param {Float32Array} pixels From 0 to 255, a channel after another.
 */
export async function run(model, pixels) {
  const session = sessions.get(model) ?? load(model);
  sessions.set(model, session);
  const [ort, ready] = await Promise.all([runtime(), session]);
  const outputs = await ready.run({ pixels: new ort.Tensor(pixels, [1, ...model.shape]) });
  const [logits, ...layers] = ready.outputNames.map((name) => ({
    name,
    shape: outputs[name].dims.slice(1),
    values: /** @type {Float32Array} */ (outputs[name].data),
  }));
  return { logits: [...logits.values], layers };
}

/** @param {Model} model @param {Float32Array} pixels */
export async function probabilities(model, pixels) {
  const { logits } = await run(model, pixels);
  const weights = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** @param {number[]} values */
export const placeOfLargest = (values) => values.indexOf(Math.max(...values));
