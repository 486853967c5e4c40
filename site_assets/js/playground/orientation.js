// A camera often stores a photo on its side, with an EXIF tag that says how to turn it. Browsers
// obey the tag in some formats and not in others, so we hide it and turn the photo ourselves.

import { blank } from "./pixels.js";

const ORIENTATION_TAG = 0x0112;

/** For each orientation from 1 to 8, where the stored x and y axes point once it is upright. */
const AXES = [
  [1, 0, 0, 1],
  [-1, 0, 0, 1],
  [-1, 0, 0, -1],
  [1, 0, 0, -1],
  [0, 1, 1, 0],
  [0, 1, -1, 0],
  [0, -1, -1, 0],
  [0, -1, 1, 0],
];

/** The picture as it is stored. @param {Blob} file */
export async function openPhoto(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const isJpeg = bytes[0] === 0xff && bytes[1] === 0xd8;
  const exif = isJpeg ? takeFromJpeg(bytes) : takeFromChunks(bytes);
  const image = await createImageBitmap(new Blob([bytes])).catch(() => {
    throw new Error("this browser cannot open that file. Try a JPEG, PNG or WebP picture.");
  });
  return { image, isJpeg, orientation: exif ? orientationIn(new DataView(exif.buffer)) : 1 };
}

/** @param {ImageData} image @param {number} orientation */
export function upright(image, orientation) {
  const [a, b, c, d] = AXES[orientation - 1] ?? AXES[0];
  const [across, down] = [a * image.width + c * image.height, b * image.width + d * image.height];
  const [width, height] = [Math.abs(across), Math.abs(down)];
  const [stored, turned] = [blank(image.width, image.height), blank(width, height)];
  stored.putImageData(image, 0, 0);
  turned.setTransform(a, b, c, d, Math.max(0, -across), Math.max(0, -down));
  turned.drawImage(stored.canvas, 0, 0);
  return turned.getImageData(0, 0, width, height);
}

/** @param {Uint8Array} bytes @param {number} at */
const word = (bytes, at) => String.fromCharCode(...bytes.subarray(at, at + 4));

/** Under another name, the browser passes it over. @param {Uint8Array} bytes @param {number} at */
const rename = (bytes, at) => bytes.set(new TextEncoder().encode("juNk"), at);

/** A JPEG starts with segments: a marker, a length, and a name. @param {Uint8Array} bytes */
function takeFromJpeg(bytes) {
  for (let at = 2; bytes[at] === 0xff;) {
    const end = at + 2 + 256 * bytes[at + 2] + bytes[at + 3];
    if (word(bytes, at + 4) === "Exif") {
      rename(bytes, at + 4);
      return bytes.slice(at + 10, end);
    }
    at = end;
  }
}

/** A WebP or a PNG is a row of chunks, each with a name and a length. @param {Uint8Array} bytes */
function takeFromChunks(bytes) {
  const [view, isWebp] = [new DataView(bytes.buffer), word(bytes, 8) === "WEBP"];
  if (!isWebp && word(bytes, 0) !== "\x89PNG") return;
  for (let at = isWebp ? 12 : 8; at + 8 <= bytes.length;) {
    const name = isWebp ? at : at + 4;
    const length = isWebp ? view.getUint32(at + 4, true) : view.getUint32(at);
    if (word(bytes, name).toUpperCase() === "EXIF") {
      rename(bytes, name);
      return bytes.slice(at + (word(bytes, at + 8) === "Exif" ? 14 : 8), at + 8 + length);
    }
    at += isWebp ? 8 + length + (length % 2) : 12 + length;
  }
}

/** EXIF is a byte order, and then the place of a list of 12-byte entries. @param {DataView} exif */
function orientationIn(exif) {
  try {
    const isLittle = exif.getUint8(0) === "I".charCodeAt(0);
    const list = exif.getUint32(4, isLittle);
    for (let entry = 0; entry < exif.getUint16(list, isLittle); entry++) {
      const at = list + 2 + 12 * entry;
      if (exif.getUint16(at, isLittle) === ORIENTATION_TAG) return exif.getUint16(at + 8, isLittle);
    }
  } catch {
    // Editors often leave it cut short. The picture is still good.
  }
  return 1;
}
