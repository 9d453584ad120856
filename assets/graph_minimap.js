/* The strip on the right: the last pane's drawing from top to bottom, with its badges and the part
   in view. Where a line of the strip covers layers of several colours, they share its width. */
((G) => {
  "use strict";
  const MARGIN = 10,
    BAR = 14;
  const REACH = 20; // a node colours this much of the gap above and below it

  /** Stretches of lines that look the same: {top, height, shares: [colour, width]}. */
  function stretches(drawing, lines, colours, colouring) {
    const counts = new Float32Array(lines * colours);
    const perUnit = lines / drawing.height;
    const add = ({ y, h }, reach, colour, weight) => {
      const first = Math.max(Math.floor((y - reach) * perUnit), 0);
      const end = Math.min(Math.ceil((y + h + reach) * perUnit), lines);
      for (let line = first; line < end; line++) counts[line * colours + colour] += weight;
    };
    for (let node = 0; node < drawing.count; node++) {
      const reach = drawing.nodes.shape[node] === G.Shape.SUMMARY ? 0 : REACH;
      if (drawing.isBox(node)) add(drawing.box(node), reach, drawing.colour(node, colouring), 1);
    }
    // Faintly, so that a group fills the gaps between its nodes and no more.
    drawing.groups.id.forEach((_, group) => {
      const box = drawing.box(group, "group");
      if (box.h) add(box, 0, drawing.colour(group, colouring, "group"), 1e-4);
    });
    const found = [];
    for (let line = 0; line < lines; line++) {
      const here = counts.subarray(line * colours, (line + 1) * colours);
      const total = here.reduce((a, b) => a + b);
      const shares = Array.from(here, (count, colour) => [
        colour,
        Math.round((BAR * count) / total),
      ]).filter(([, width]) => width);
      const key = shares.join();
      if (found.at(-1)?.key === key) found.at(-1).height++;
      else found.push({ key, top: line, height: 1, shares });
    }
    return found;
  }

  /** Lets coloured stretches grow into the blank ones, of which a thin break remains. */
  function closeGaps(all) {
    all.forEach((blank, i) => {
      if (blank.key) return;
      const above = all[i - 1],
        below = all[i + 1];
      const spare = Math.max(blank.height - (above && below ? 3 : 0), 0);
      const upper = above && below ? spare >> 1 : above ? spare : 0;
      if (above) above.height += upper;
      if (below) {
        below.top -= spare - upper;
        below.height += spare - upper;
      }
    });
  }

  G.Minimap = class {
    constructor(parent, onMove) {
      this.element = G.element("div", "graph-minimap", parent);
      const canvas = (this.canvas = G.element("canvas", "", this.element));
      canvas.ariaHidden = "true";
      const move = (event) => onMove(G.clamp((event.offsetY - MARGIN) / this.lines, 0, 1));
      canvas.addEventListener("pointerdown", (event) => {
        canvas.setPointerCapture(event.pointerId);
        move(event);
      });
      canvas.addEventListener("pointermove", (event) => {
        if (canvas.hasPointerCapture(event.pointerId)) move(event);
      });
    }

    measure() {
      this.width = this.element.clientWidth;
      this.height = this.element.clientHeight;
      this.lines = Math.max(this.height - 2 * MARGIN, 1);
    }

    paintStrip(drawing, theme, colouring, noted) {
      const { width, height, lines } = this;
      this.strip = new OffscreenCanvas(1, 1);
      const context = G.startFrame(this.strip, width, height, theme);
      if (!drawing.count) return;
      const left = (width - BAR) / 2;
      const all = stretches(drawing, lines, theme.palette.length, colouring);
      closeGaps(all);
      all.forEach(({ top, height: h, shares }, i) => {
        const [above, below] = [all[i - 1], all[i + 1]].map((next) => (next?.key ? 0 : 3));
        const radius = shares.length === 1 && h > 8 ? [above, above, below, below] : 0;
        const seam = below ? 0 : 1; // the next stretch paints over it
        let x = left;
        for (const [colour, share] of shares) {
          const w = Math.min(share, left + BAR - x);
          G.roundBox(
            context,
            { x, y: MARGIN + top, w, h: h + seam },
            radius,
            theme.palette[colour].line,
          );
          x += w;
        }
      });
      const lineOf = (node) => Math.round((drawing.centre(node).y / drawing.height) * lines);
      for (const line of new Set(Array.from(noted, lineOf)))
        G.roundBox(context, { x: left - 7, y: MARGIN + line - 1, w: 5, h: 2 }, 1, theme.focus);
      const ticks = new Set();
      drawing.nodes.badge.forEach((badge, node) => {
        if (badge) ticks.add(lineOf(node));
      });
      // Many ticks move to the side, where they do not hide the colours.
      const tick =
        ticks.size > 12 ? { x: left + BAR + 2, w: 5, h: 2 } : { x: left - 6, w: BAR + 12, h: 3 };
      for (const line of ticks)
        G.roundBox(context, { ...tick, y: MARGIN + line - 1 }, 1, theme.alert);
    }

    paint({ drawing, camera, marked: { noted } }, theme, colouring) {
      const { width, height, lines } = this;
      const inputs = [drawing, theme, colouring, height, devicePixelRatio, noted.size && noted];
      if (inputs.some((input, i) => input !== this.inputs?.[i]))
        this.paintStrip(drawing, theme, colouring, noted);
      this.inputs = inputs;
      const context = G.startFrame(this.canvas, width, height, theme);
      context.drawImage(this.strip, 0, 0, width, height);
      const view = camera.visible();
      const [from, to] = [view.y, view.y + view.h].map((y) => G.clamp(y / drawing.height, 0, 1));
      if (!drawing.count || to - from === 1) return;
      const h = Math.max((to - from) * lines, 8);
      const box = { x: 5.5, y: MARGIN + ((from + to) * lines - h) / 2, w: width - 11, h };
      context.globalAlpha = 0.08;
      G.roundBox(context, box, 4, theme.text);
      context.globalAlpha = 1;
      G.roundBox(context, box, 4, null, theme.text, 1.3);
    }
  };
})((window.WhyfuseGraph ??= {}));
