// Pixels that are set directly: a canvas's own rectangles are too slow for one in each column.

export class Raster {
  #image = new ImageData(1, 1);
  pixels = new Uint32Array(1);
  width = 1;
  height = 1;

  /**
   * Makes it blank, in device pixels.
   * @param {number} width
   * @param {number} height
   * @param {number} ground
   */
  clear(width, height, ground) {
    if (width !== this.width || height !== this.height) {
      this.#image = new ImageData(width, height);
      Object.assign(this, { width, height, pixels: new Uint32Array(this.#image.data.buffer) });
    }
    this.pixels.fill(ground);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} top
   * @param {number} bottom
   * @param {number} colour
   */
  fill(left, right, top, bottom, colour) {
    const { pixels, width, height } = this;
    const [from, to] = [Math.max(left, 0), Math.min(right, width)];
    for (let y = top; y < Math.min(bottom, height) && from < to; y++)
      pixels.fill(colour, y * width + from, y * width + to);
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   * @param {number} colour
   * @param {number} hatching the distance between its pale stripes; 0 for none
   */
  column(x, top, bottom, colour, hatching) {
    const { pixels, width } = this;
    const end = Math.min(bottom, this.height);
    if (hatching === 0) {
      for (let y = top; y < end; y++) pixels[y * width + x] = colour;
    } else {
      const pale = 0xff808080 + ((colour >>> 1) & 0x7f7f7f);
      for (let y = top; y < end; y++)
        pixels[y * width + x] = 3 * ((x + y) % hatching) < hatching ? pale : colour;
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} x in CSS pixels
   * @param {number} y
   */
  show(pen, x, y) {
    pen.putImageData(
      this.#image,
      Math.round(x * devicePixelRatio),
      Math.round(y * devicePixelRatio),
    );
  }
}
