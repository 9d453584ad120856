/* Paints nodes: in full, as titled boxes, as plain boxes or as pixels, by how far out the view is.
   `frame` is described in graph_paint.js. Heights match whyfuse/view/scene.py. */
((G) => {
  "use strict";
  G.FULL_SCALE = 0.6;
  G.TITLE_SCALE = 0.27;
  const MOST_TITLES = 500;
  const FIRST_OF_RAMP = 13; // as in whyfuse/view/palette.py
  const INSET = 11;
  const ONE_LINE = 30; // a box this high has its subtitle beside its title

  function paintBody(frame, node, box) {
    const { context, theme, drawing } = frame;
    const shape = drawing.nodes.shape[node];
    if (shape === G.Shape.TERMINAL) {
      G.roundBox(context, box, box.h / 2, theme.text);
    } else if (shape === G.Shape.PILL) {
      context.setLineDash([3, 2.5]);
      G.roundBox(context, box, box.h / 2, theme.surface, theme.muted);
      context.setLineDash([]);
    } else {
      const { fill, line } = frame.colour(node);
      if (shape === G.Shape.SUMMARY) {
        G.roundBox(context, { ...box, x: box.x + 5, y: box.y + 4, w: box.w - 10 }, 9, fill, line);
      }
      G.roundBox(context, box, shape === G.Shape.SUMMARY ? 9 : 7, fill, line, 1.4);
    }
  }

  function paintTitle(frame, node, { x, y, w, h }, isFull) {
    const { theme, drawing } = frame;
    const title = drawing.strings[drawing.nodes.title[node]];
    const isBox = drawing.isBox(node);
    const size = isFull ? (isBox ? 13 : 11.5) : isBox && title.length < 15 ? 19 : 15;
    const face = theme.face(isBox ? 600 : 500, size);
    const { text, width } = theme.fit(title, face, w - (isFull ? 2 * INSET : 12), 0.45);
    const isTerminal = drawing.nodes.shape[node] === G.Shape.TERMINAL;
    const ink = isBox ? frame.colour(node).ink : isTerminal ? theme.paper : theme.muted;
    if (isBox && isFull) frame.write(text, x + INSET, y + 19.5, face, ink);
    else frame.write(text, x + (w - width) / 2, y + h / 2 + size * 0.35, face, ink);
  }

  function paintSubtitle(frame, node, { x, y, w, h }) {
    const { theme, drawing } = frame;
    const subtitle = drawing.strings[drawing.nodes.subtitle[node]];
    if (!subtitle) return;
    const isSummary = drawing.nodes.shape[node] === G.Shape.SUMMARY;
    const face = theme.face(400, isSummary ? 11.5 : 10.5);
    // The ramp's fills are too strong for grey text.
    const isOnRamp = drawing.colour(node, frame.colouring) >= FIRST_OF_RAMP;
    const ink = isOnRamp ? frame.colour(node).ink : theme.text;
    frame.context.globalAlpha = isOnRamp ? 1 : 0.78;
    if (h === ONE_LINE) {
      const title = theme.fit(drawing.strings[drawing.nodes.title[node]], theme.face(600, 13), w);
      const { text, width } = theme.fit(subtitle, face, w - 2 * INSET - title.width - 6);
      frame.write(text, x + w - INSET - width, y + 19.5, face, ink);
    } else {
      (isSummary ? subtitle.split("\n") : [subtitle]).forEach((line, i) => {
        const { text } = theme.fit(line, face, w - 2 * INSET, isSummary ? 0.5 : 0);
        frame.write(text, x + INSET, y + (isSummary ? 38 + 16 * i : 34.5), face, ink);
      });
    }
    frame.context.globalAlpha = 1;
  }

  function paintChips(frame, node, { x, y, w, h }) {
    const { context, theme } = frame;
    const chips = frame.drawing.chipsOf(node);
    const face = theme.face(600, 9.5);
    const padding = 5,
      gap = 3,
      roomForCount = 26;
    let left = x + INSET - 1;
    for (let i = 0; i < chips.length; i++) {
      const room = x + w - 6 - left - 2 * padding - (i < chips.length - 1 ? roomForCount : 0);
      let chip = theme.fit(chips[i], face, i ? w : room, 0.5);
      if (chip.width > room) {
        chip = theme.fit(`+${chips.length - i}`, face, w);
        i = chips.length;
      }
      const box = { x: left, y: y + h - 22, w: chip.width + 2 * padding, h: 15 };
      G.roundBox(context, box, 4, frame.colour(node).ink);
      frame.write(chip.text, left + padding, box.y + 11, face, theme.paper);
      left += box.w + gap;
    }
  }

  G.paintNodes = (frame, nodes) => {
    const { context, theme, drawing, scale } = frame;
    if (scale < G.TITLE_SCALE || nodes.length > frame.most(MOST_TITLES)) {
      for (const node of nodes) {
        const { x, y, w, h } = frame.box(node);
        const isTerminal = drawing.nodes.shape[node] === G.Shape.TERMINAL;
        const plain = isTerminal ? theme.text : theme.edge;
        context.fillStyle = drawing.isBox(node) ? frame.colour(node).line : plain;
        context.fillRect(x, y, w, h);
      }
      return;
    }
    const isFull = scale >= G.FULL_SCALE;
    const boxes = nodes.map((node) => frame.box(node));
    // One pass for each font: changing it is slow.
    nodes.forEach((node, i) => paintBody(frame, node, boxes[i]));
    nodes.forEach((node, i) => paintTitle(frame, node, boxes[i], isFull));
    for (const paint of isFull ? [paintSubtitle, paintChips] : []) {
      nodes.forEach((node, i) => drawing.isBox(node) && paint(frame, node, boxes[i]));
    }
  };

  let raster = null;

  /** Writes nodes straight into an image, which takes the same time for any number of them. */
  G.paintNodePixels = (frame, nodes) => {
    const { context, theme, drawing, scale, left, top, colouring } = frame;
    if (!nodes.length) return;
    const width = Math.ceil(frame.width * scale),
      height = Math.ceil(frame.height * scale);
    if (!raster || raster.image.width < width || raster.image.height < height) {
      const image = new ImageData(width + 2, height + 2);
      const canvas = new OffscreenCanvas(image.width, image.height);
      raster = { image, canvas, pixels: new Uint32Array(image.data.buffer) };
    }
    const { image, canvas, pixels } = raster;
    const boxes = drawing.nodes.box;
    let least = width,
      most = 0;
    pixels.fill(0);
    for (const node of nodes) {
      const w = Math.max(boxes[4 * node + 2] * scale, 3),
        h = Math.max(boxes[4 * node + 3] * scale, 1.5);
      const x = (boxes[4 * node] + boxes[4 * node + 2] / 2 - left) * scale - w / 2;
      const y = (boxes[4 * node + 1] - top) * scale;
      const from = G.clamp(Math.round(x), 0, width),
        to = G.clamp(Math.round(x + w), 0, width);
      const { pixel } = theme.palette[drawing.isBox(node) ? drawing.colour(node, colouring) : 0];
      const end = Math.min(Math.round(y + h), height);
      for (let line = Math.max(Math.round(y), 0); line < end; line++) {
        for (let at = from; at < to; at++) pixels[line * image.width + at] = pixel;
      }
      least = Math.min(least, from);
      most = Math.max(most, to);
    }
    if (most <= least) return;
    const across = most - least;
    canvas.getContext("2d").putImageData(image, 0, 0, least, 0, across, height);
    context.imageSmoothingEnabled = false;
    context.drawImage(
      canvas,
      least,
      0,
      across,
      height,
      least / scale,
      0,
      across / scale,
      height / scale,
    );
  };

  /** Badges stay visible at any zoom: far out they become dots, one for each spot on the screen. */
  G.paintBadges = (frame, nodes) => {
    const { context, theme, drawing, scale } = frame;
    const radius = Math.max(9, 3.5 / scale);
    const spots = new Set();
    for (const node of nodes) {
      const badge = drawing.nodes.badge[node];
      if (!badge) continue;
      const { x, y, w } = frame.box(node);
      const spot = Math.round((x + w) / radius / 2) * 65536 + Math.round(y / radius / 2);
      if (spots.has(spot)) continue;
      spots.add(spot);
      const isError = badge === G.Badge.ERROR;
      const box = G.grown({ x: x + w - 1, y, w: 0, h: 0 }, radius);
      G.roundBox(context, box, isError ? radius / 3 : radius, theme.alert);
      if (scale < G.TITLE_SCALE) continue;
      const face = theme.face(700, 13);
      const { text, width } = theme.fit(isError ? "×" : "!", face, 20);
      frame.write(text, x + w - 1 - width / 2, y + 4.6, face, theme.paper);
    }
  };
})((window.WhyfuseGraph ??= {}));
