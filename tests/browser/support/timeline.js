// Works the page's timeline as a user does.

/** The pixels of the lanes' names, and of the ruler. */
export const [LEFT, TOP] = [132, 24];

/** Waits until the picture is drawn, with all that it has asked a server for. */
export async function drawn(page) {
  for (let round = 0; round < 2; round++) {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    await page.waitForSelector("canvas.lanes[aria-busy=false]");
  }
}

/** The value of a key in the URL, once it differs from `before`. */
export async function inUrl(page, key, before = null) {
  const valueNow = () => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
  await page.waitForURL(() => valueNow() !== String(before ?? "") && (before ?? valueNow()));
  return valueNow();
}

/** Where the page has a share of the view's width, so many pixels below the ruler. */
export async function pointAt(page, share, y) {
  const canvas = page.locator("canvas.lanes");
  await canvas.scrollIntoViewIfNeeded();
  await drawn(page);
  const box = await canvas.boundingBox();
  return [box.x + LEFT + share * (box.width - LEFT), box.y + TOP + y];
}

/** The details that are shown for the pointer: their title, and each fact by its term. */
export function tooltip(page) {
  return page.locator("#tooltip").evaluate((box) => ({
    title: box.hidden ? null : box.querySelector("strong").textContent,
    ...Object.fromEntries(
      [...box.querySelectorAll("dt")].map((term) => [
        term.textContent,
        term.nextSibling.textContent,
      ]),
    ),
  }));
}

export async function hover(page, share, y) {
  await page.mouse.move(...(await pointAt(page, share, y)));
  return tooltip(page);
}

/** The red, green and blue there. */
export async function colourAt(page, share, y) {
  await drawn(page);
  return page.locator("canvas.lanes").evaluate(
    (canvas, [share, left, y]) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, -Math.floor(left + share * (canvas.width - left)), -y);
      return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    },
    [share, LEFT, TOP + y],
  );
}

/** The part of a URL that shows these seconds. */
export const hashOf = (from, to, more = "") =>
  `#times=${Math.round(from * 1e9)}_${Math.round(to * 1e9)}${more}`;
