/* Colours from graph.css, text that fits, and canvases that match the screen's density. */
((G) => {
  "use strict";
  const NAMES = ["font", "paper", "surface", "rule", "text", "muted", "edge", "alert", "focus"];
  const LONGEST_TEXT = 160; // more characters than any box shows
  const CACHED_TEXTS = 20000;

  G.Theme = class {
    constructor(element) {
      const style = getComputedStyle(element);
      const read = (name) =>
        style.getPropertyValue(`--graph-${name}`).trim().replace(/\s+/g, " ");
      for (const name of NAMES) this[name] = read(name);
      this.ruler = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      this.palette = [];
      for (let i = 0; read(i); i++) {
        const line = read(i);
        const [fill, ink] = [read(`${i}-fill`), read(`${i}-ink`)];
        this.palette.push({ line, fill, ink, pixel: this.pixel(line) });
      }
      this.fitted = new Map();
    }

    /** A colour as one element of a Uint32Array over ImageData. */
    pixel(colour) {
      this.ruler.fillStyle = colour;
      this.ruler.fillRect(0, 0, 1, 1);
      return new Uint32Array(this.ruler.getImageData(0, 0, 1, 1).data.buffer)[0];
    }

    face(weight, size) {
      return `${weight} ${size}px ${this.font}`;
    }

    /** Shortens text to a width, keeping its end and the share `head` of its start. */
    fit(text, face, room, head = 0) {
      const key = `${face}|${room}|${head}|${text}`;
      if (!this.fitted.has(key)) {
        if (this.fitted.size > CACHED_TEXTS) this.fitted.clear();
        this.fitted.set(key, this.shorten(text, face, room, head));
      }
      return this.fitted.get(key);
    }

    shorten(text, face, room, head) {
      if (this.rulerFace !== face) this.ruler.font = this.rulerFace = face;
      const letters = Array.from(text);
      let keep = Math.min(letters.length, LONGEST_TEXT);
      for (;;) {
        const start = Math.floor(keep * head);
        const parts = [
          ...letters.slice(0, start),
          "…",
          ...letters.slice(letters.length - keep + start),
        ];
        const shown = keep === letters.length ? text : parts.join("");
        const { width } = this.ruler.measureText(shown);
        if (width <= room || !keep) return { text: shown, width };
        keep = Math.max(Math.min(keep - 1, Math.floor((keep * room) / width)), 0);
      }
    }
  };

  G.element = (tag, className, parent) =>
    parent.appendChild(Object.assign(document.createElement(tag), { className }));

  /** Sizes a canvas for the screen and clears it. Returns its context, scaled to CSS pixels. */
  G.startFrame = (canvas, width, height, theme) => {
    const across = Math.round(width * devicePixelRatio),
      down = Math.round(height * devicePixelRatio);
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    // One pixel of the canvas for each of the screen, or the browser would blur it to fit.
    canvas.style?.setProperty("width", `${across / devicePixelRatio}px`);
    canvas.style?.setProperty("height", `${down / devicePixelRatio}px`);
    const context = canvas.getContext("2d", { alpha: false });
    context.setTransform(across / width, 0, 0, down / height, 0, 0);
    context.fillStyle = theme.paper;
    context.fillRect(0, 0, width, height);
    context.textBaseline = "alphabetic";
    return context;
  };

  /** Fills and strokes a rounded box; either colour may be left out. */
  G.roundBox = (context, { x, y, w, h }, radius, fill, line, lineWidth = 1) => {
    context.beginPath();
    context.roundRect(x, y, w, h, radius);
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (line) {
      context.strokeStyle = line;
      context.lineWidth = lineWidth;
      context.stroke();
    }
  };

  G.grown = ({ x, y, w, h }, by) => ({ x: x - by, y: y - by, w: w + 2 * by, h: h + 2 * by });
  G.holds = ({ x, y, w, h }, px, py) => px >= x && px <= x + w && py >= y && py <= y + h;
})((window.WhyfuseGraph ??= {}));
