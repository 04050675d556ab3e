// The roofline.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const roofline = {
  id: "roofline",
  title: "Roofline",
  question: "Whether memory or arithmetic is the limit",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
