// The plan's drawing, and the conversion between its metres and the page's pixels.

import { h, svg } from "../common/dom.js";

const MARGIN_PX = 22;
const FLASH_MS = 2400;
const MARKER_SPACE_PX = 70;
const TOKEN_SPACE_PX = 60;
export const MOST_FLASHES = 6;

function inside(outline, [x, y]) {
  const crossed = outline.filter(([x1, y1], index) => {
    const [x2, y2] = outline.at(index - 1);
    return y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1);
  });
  return crossed.length % 2 === 1;
}

export class Board {
  flashes = new Map();
  /** Pixels to a metre. */
  scale = 1;
  /** How wide a token and a device are drawn, in pixels. */
  sizes = { token: 32, device: 32 };

  constructor({ bounds: [left, bottom, right, top], zones }) {
    Object.assign(this, { left, top, width: right - left, height: top - bottom });
    this.outlined = Object.entries(zones).filter(([, zone]) => zone.outline);
    this.shapes = svg("svg.shapes", {
      viewBox: `${left} ${-top} ${this.width} ${this.height}`,
      "aria-hidden": "true",
    });
    this.node = h(".board", this.shapes);
  }

  pin(node, [x, y]) {
    node.style.left = `${(100 * (x - this.left)) / this.width}%`;
    node.style.top = `${(100 * (this.top - y)) / this.height}%`;
    if (!node.parentNode) this.node.append(node);
    return node;
  }

  /** A square in pixels, around the nearest point that is on the drawing. */
  boxAt(point, size = 0) {
    const [x, y] = this.within(point);
    return { x: (x - this.left) * this.scale, y: (this.top - y) * this.scale, width: size, height: size };
  }

  pointAt({ x, y }) {
    return [this.left + x / this.scale, this.top - y / this.scale];
  }

  contains({ x, y }) {
    return x >= 0 && y >= 0 && x <= this.width * this.scale && y <= this.height * this.scale;
  }

  /** Where outlines overlap, the later one counts. */
  zoneAt(point) {
    return this.outlined.findLast(([, { outline }]) => inside(outline, point))?.[0];
  }

  pointOf({ clientX, clientY }) {
    const box = this.node.getBoundingClientRect();
    return this.within(this.pointAt({ x: clientX - box.left, y: clientY - box.top }));
  }

  /** The nearest point that is on the drawing, to the centimetre. */
  within([x, y]) {
    const clamp = (metres, least, span) =>
      Math.round(100 * Math.min(least + span, Math.max(least, metres))) / 100;
    return [clamp(x, this.left, this.width), clamp(y, this.top - this.height, this.height)];
  }

  /** Shows a ring, and a word if there is one. Both fade by themselves. */
  flash(point, look, word) {
    const showing = this.flashes.get(`${point}`);
    if (showing && word && showing.textContent === word) return;
    if (!showing && this.flashes.size >= MOST_FLASHES) return;
    showing?.remove();
    const node = h(".flash", { "data-look": look, "aria-hidden": "true" }, word && h("b.one-line", word));
    node.style.setProperty("--across", (point[0] - this.left) / this.width);
    node.classList.toggle("above", this.top - point[1] > this.height / 2);
    this.flashes.set(`${point}`, this.pin(node, point));
    setTimeout(() => node.isConnected && this.flashes.delete(`${point}`) && node.remove(), FLASH_MS);
  }

  /** Scales the drawing to the view, and returns whether its markers are crowded. */
  fit(view, zoom, markers) {
    const usable = (pixels) => Math.max(40, pixels - 2 * MARGIN_PX);
    this.scale = zoom * Math.min(usable(view.offsetWidth) / this.width, usable(view.offsetHeight) / this.height);
    const [width, height] = [this.scale * this.width, this.scale * this.height];
    const spaceEach = Math.sqrt((width * height) / markers);
    const small = width < 520;
    const crowded = spaceEach < MARKER_SPACE_PX;
    const token = spaceEach < TOKEN_SPACE_PX ? 18 : small || crowded ? 24 : 32;
    this.sizes = { token, device: crowded ? 14 : small ? 25 : 32 };
    Object.assign(this.node.style, { width: `${width}px`, height: `${height}px` });
    for (const [name, size] of Object.entries(this.sizes))
      this.node.style.setProperty(`--${name}`, `${size}px`);
    this.node.classList.toggle("small", small);
    return this.node.classList.toggle("crowded", crowded);
  }
}
