// Fill each of the playground's places.

import { browse } from "./browse.js";
import { draw } from "./draw.js";
import { photo } from "./photo.js";

for (const [name, setUp] of Object.entries({ draw, browse, photo })) {
  const place = document.querySelector(`[data-toy="${name}"]`);
  if (place instanceof HTMLElement) {
    place.className = "toy";
    setUp(place);
  }
}
