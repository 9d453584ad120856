/* As much of a canvas's 2D context as the graph's painters use, written down as SVG.
   The painters only move and scale evenly, so the transform is an offset and one factor. */
((E) => {
  "use strict";
  const SVG = "http://www.w3.org/2000/svg";
  const NOT_XML = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;
  const round = (value) => Math.round(value * 100) / 100;
  const STATE = ["x", "y", "k", "dashes", "parent"].concat(
    "fillStyle strokeStyle lineWidth globalAlpha font textAlign".split(" "),
  );

  E.SvgContext = class {
    x = 0;
    y = 0;
    k = 1;
    dashes = [];
    lineWidth = 1;
    globalAlpha = 1;
    path = "";
    saved = [];
    clips = 0;

    constructor(width, height) {
      this.parent = this.root = document.createElementNS(SVG, "svg");
      const size = { width, height, viewBox: `0 0 ${width} ${height}` };
      for (const [name, value] of Object.entries(size)) this.root.setAttribute(name, value);
      this.ruler = new OffscreenCanvas(1, 1).getContext("2d");
    }

    toBlob() {
      return new Blob([new XMLSerializer().serializeToString(this.root)], { type: "image/svg+xml" });
    }

    add(tag, attributes, parent = this.parent) {
      const element = parent.appendChild(document.createElementNS(SVG, tag));
      if (this.globalAlpha < 1) element.setAttribute("opacity", this.globalAlpha);
      for (const [name, value] of Object.entries(attributes))
        if (value !== "") element.setAttribute(name, value);
      return element;
    }

    save() {
      this.saved.push(Object.fromEntries(STATE.map((key) => [key, this[key]])));
    }

    restore() {
      Object.assign(this, this.saved.pop());
    }

    translate(x, y) {
      this.x += x * this.k;
      this.y += y * this.k;
    }

    scale(factor) {
      this.k *= factor;
    }

    setLineDash(dashes) {
      this.dashes = dashes;
    }

    point(x, y) {
      return [round(this.x + x * this.k), round(this.y + y * this.k)];
    }

    beginPath() {
      this.path = "";
    }

    closePath() {
      this.path += "Z";
    }

    moveTo(x, y) {
      this.path += `M${this.point(x, y)}`;
    }

    lineTo(x, y) {
      this.path += `L${this.point(x, y)}`;
    }

    bezierCurveTo(x0, y0, x1, y1, x, y) {
      this.path += `C${this.point(x0, y0)} ${this.point(x1, y1)} ${this.point(x, y)}`;
    }

    roundRect(x, y, w, h, radius) {
      this.path += this.outline(x, y, w, h, Math.min(radius, w / 2, h / 2));
    }

    outline(x, y, w, h, radius) {
      const r = round(radius * this.k);
      const [across, down] = [w, h].map((side) => round(side * this.k - 2 * r));
      const turn = (dx, dy) => (r > 0 ? `a${r},${r} 0 0 1 ${dx * r},${dy * r}` : "");
      const start = this.point(x + radius, y);
      const right = `h${across}${turn(1, 1)}v${down}${turn(-1, 1)}`;
      return `M${start}${right}h${-across}${turn(-1, -1)}v${-down}${turn(1, -1)}Z`;
    }

    clip() {
      const id = `clip-${++this.clips}`;
      this.add("path", { d: this.path }, this.add("clipPath", { id }));
      this.parent = this.add("g", { "clip-path": `url(#${id})` });
    }

    fill() {
      this.add("path", { d: this.path, fill: this.fillStyle });
    }

    fillRect(x, y, w, h) {
      this.add("path", { d: this.outline(x, y, w, h, 0), fill: this.fillStyle });
    }

    stroke() {
      this.add("path", {
        d: this.path,
        fill: "none",
        stroke: this.strokeStyle,
        "stroke-width": round(this.lineWidth * this.k),
        "stroke-dasharray": this.dashes.map((dash) => round(dash * this.k)).join(" "),
      });
    }

    /** Text keeps its measured length, so it still fits its box where the font is missing. */
    fillText(text, left, baseline) {
      if (this.rulerFont !== this.font) this.ruler.font = this.rulerFont = this.font;
      const [, weight, size, family] = this.font.match(/^(\d+) ([\d.]+)px (.*)$/);
      const [x, y] = this.point(left, baseline);
      this.add("text", {
        x,
        y,
        fill: this.fillStyle,
        "font-family": family,
        "font-size": round(size * this.k),
        "font-weight": weight,
        textLength: round(this.ruler.measureText(text).width * this.k),
        lengthAdjust: "spacingAndGlyphs",
      }).textContent = text.replace(NOT_XML, "\ufffd");
    }
  };
})((window.WhyfuseExport ??= {}));
