// Drop in a photo, and compare every model of photos on it.

import { box, button, element, figure, labelled, menu } from "../dom.js";
import { bars, refresher, statusLine } from "./answer.js";
import { catalogue, download, modelsOf, titleOf } from "./catalogue.js";
import { inside } from "./inside.js";
import { blank, picture, pixelsOf } from "./pixels.js";
import { resize } from "./resize.js";
import { probabilities } from "./run.js";

const WORKING_SIDE = 512;

/** The middle square, on white, as `mlharbour predict` takes it. @param {Blob} file */
async function middleOf(file) {
  const image = await createImageBitmap(file).catch(() => {
    throw new Error("this browser cannot open that file. Try a JPEG, PNG or WebP picture.");
  });
  const crop = Math.min(image.width, image.height);
  const side = Math.min(crop, WORKING_SIDE);
  const context = blank(side);
  const [left, top] = [(image.width - crop) / 2, (image.height - crop) / 2];
  context.fillStyle = "white";
  context.fillRect(0, 0, side, side);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, left, top, crop, crop, 0, 0, side, side);
  image.close();
  return context;
}

/** @param {HTMLElement} place */
export function photo(place) {
  const models = modelsOf("cifar10");
  const { shape } = models[0];
  /** @type {() => Promise<Blob>} */
  let source;
  /** @type {Float32Array | null} */
  let pixels = null;
  const [pictures, cards, status, insides] = [
    box("toy__row"),
    box("cards"),
    statusLine(),
    inside(),
  ];
  const chosen = menu(models.map(titleOf), lookInside);
  chosen.selectedIndex = models.length - 1;
  insides.panel.firstElementChild?.after(box("controls", labelled("Model", chosen)));

  function lookInside() {
    insides.look(pixels && { model: models[chosen.selectedIndex], pixels });
  }

  const show = refresher(status, async () => {
    pixels = null;
    for (const each of [pictures, cards]) each.replaceChildren();
    lookInside();
    const middle = await middleOf(await source());
    const side = middle.canvas.width;
    pixels = resize(pixelsOf(middle, [shape[0], side]), side, shape[1]);
    Object.assign(middle.canvas, { className: "photo", role: "img", ariaLabel: "Your photo" });
    pictures.append(
      figure(middle.canvas, "The middle of the photo"),
      figure(picture(pixels, shape, "The photo as the models see it"), "What they see"),
    );
    for (const model of models) {
      status.textContent = `Asking ${model.name}…`;
      const answer = bars(model.classes, await probabilities(model, pixels), 3);
      const score = element("small", {}, `${model.accuracy} on the test set`);
      cards.append(box("card", element("b", {}, titleOf(model)), score, answer));
    }
    status.textContent = `All ${models.length} models have answered.`;
    lookInside();
  });

  /** @param {Blob | undefined} file */
  function use(file) {
    if (!file) return;
    source = async () => file;
    show();
  }

  const picker = element("input", { type: "file", accept: "image/*", hidden: true });
  picker.onchange = () => {
    use(picker.files?.[0]);
    picker.value = ""; // or choosing the same file again would do nothing
  };
  const cat = button("Use our cat", () => {
    source = async () => (await download(catalogue.photo)).blob();
    show();
  });
  place.ondragover = (event) => event.preventDefault();
  place.ondrop = (event) => {
    event.preventDefault();
    use(event.dataTransfer?.files[0]);
  };
  const choose = button("Choose a photo", () => picker.click());
  place.replaceChildren(
    box("controls drop", "Drop a photo here, or", choose, cat, picker),
    pictures,
    cards,
    status,
    insides.panel,
  );
}
