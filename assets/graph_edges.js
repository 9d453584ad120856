/* Paints edges and their labels. `frame` is described in graph_paint.js. */
((G) => {
  "use strict";
  const ARROW = 7;
  const CURVE_SCALE = 0.2,
    LABEL_SCALE = 0.8;
  const MOST_LEGS = 1500,
    MOST_CURVES = 500;

  /** Strokes legs. Unless `whole`, the stretch that a leg shares with another is left to that one. */
  function strokeLegs(frame, legs, colour, lineWidth, whole) {
    const { context, drawing, scale, left, top, width, height } = frame;
    const path = drawing.legs.path;
    const isCurved = scale >= CURVE_SCALE && legs.length <= MOST_CURVES;
    // One device pixel is far quicker to stroke than anything wider.
    const thick = isCurved || whole ? Math.max(lineWidth, lineWidth / 1.5 / scale) : 0;
    const pen = Math.max(thick, 1 / scale / devicePixelRatio);
    context.strokeStyle = context.fillStyle = colour;
    context.lineWidth = pen;

    const down = (x, from, to) => {
      const start = Math.max(from, 0),
        end = Math.min(to, height);
      if (end > start && x > -pen && x < width + pen)
        context.fillRect(x - pen / 2, start, pen, end - start);
    };
    const bend = (x0, y0, x1, y1) => {
      if (x0 === x1) return down(x0, y0, y1);
      if (y1 < 0 || y0 > height || Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) return;
      context.beginPath();
      context.moveTo(x0, y0);
      if (isCurved)
        context.bezierCurveTo(x0, y0 + (y1 - y0) * 0.75, x1, y0 + (y1 - y0) * 0.25, x1, y1);
      else context.lineTo(x1, y1);
      context.stroke();
    };

    const step = Math.ceil(legs.length / MOST_LEGS);
    for (let i = 0; i < legs.length; i += step) {
      const at = legs[i] * G.LEG;
      const x0 = path[at] - left,
        lane = path[at + 4] - left,
        x1 = path[at + 7] - left;
      const y0 = path[at + 1] - top,
        ya = path[at + 2] - top,
        yb = path[at + 3] - top;
      const yc = path[at + 5] - top,
        yd = path[at + 6] - top,
        y1 = path[at + 8] - top;
      let from = whole ? y0 : path[at + 9] - top;
      if (from === y0 && x0 !== lane) {
        down(x0, y0, ya);
        bend(x0, ya, lane, yb);
        from = yb;
      }
      if (lane !== x1) {
        down(lane, from, yc);
        bend(lane, yc, x1, yd);
        from = yd;
      }
      const hasArrow = isCurved && drawing.endsAtNode[legs[i]];
      down(x1, from, hasArrow ? y1 - ARROW + 1 : y1);
      if (hasArrow && y1 > 0 && y1 < height + ARROW) {
        const half = 2.4 + lineWidth;
        context.beginPath();
        context.moveTo(x1 - half, y1 - ARROW - 0.5);
        context.lineTo(x1 + half, y1 - ARROW - 0.5);
        context.lineTo(x1, y1);
        context.fill();
      }
    }
  }

  G.paintEdges = (frame) => {
    const legs = frame.drawing.legIndex.within(...frame.extent(ARROW));
    strokeLegs(frame, legs, frame.theme.edge, 1.3, false);
  };

  G.paintEdgesIn = (frame, edges, colour, lineWidth) => {
    const legs = new Set(edges.flatMap((edge) => Array.from(frame.drawing.legsOf(edge))));
    strokeLegs(frame, [...legs], colour, lineWidth, true);
  };

  /** Whether an edge may pass through a box. */
  G.isCrossed = (drawing, { x, y, w, h }) => {
    const path = drawing.legs.path;
    return drawing.legIndex.within(x, y, x + w, y + h).some((leg) => {
      const [x0, y0, ya, yb, lane, yc, yd, x1, y1] = path.subarray(leg * G.LEG);
      const pieces = [
        [x0, y0, x0, ya],
        [x0, ya, lane, yb],
        [lane, yb, lane, yc],
        [lane, yc, x1, yd],
        [x1, yd, x1, y1],
      ];
      return pieces.some(
        ([xa, from, xb, to]) =>
          from < y + h && to > y && Math.min(xa, xb) < x + w && Math.max(xa, xb) > x,
      );
    });
  };

  /** One label for each source, beside one of its edges, and only where no edge runs through it. */
  function placeLabel({ drawing, theme }, node, face) {
    const path = drawing.legs.path;
    for (const edge of drawing.edgesOut(node).subarray(0, 4)) {
      const label = drawing.strings[drawing.edges.label[edge]];
      if (!label) continue;
      const { text, width } = theme.fit(label, face, 130, 0.5);
      for (const leg of drawing.legsOf(edge)) {
        const at = leg * G.LEG,
          start = path[at],
          y = path[at + 1] + 8;
        if (y + 14 > path[at + 8]) continue;
        // Left of where an edge enters a group stands the group's label.
        const isAtSource = leg === drawing.legsOf(edge)[0];
        for (const x of isAtSource ? [start + 8, start - 8 - width] : [start + 8]) {
          const box = { x, y, w: width, h: 10 };
          if (!G.isCrossed(drawing, box) && !drawing.nodesIn(box).length)
            return { text, x, y: y + 8.5 };
        }
      }
    }
    return null;
  }

  G.paintEdgeLabels = (frame, nodes) => {
    if (frame.scale < LABEL_SCALE) return;
    const { drawing, theme } = frame;
    const face = theme.face(400, 9.5);
    for (const node of nodes) {
      if (!drawing.labels.has(node)) drawing.labels.set(node, placeLabel(frame, node, face));
      const label = drawing.labels.get(node);
      if (label)
        frame.write(label.text, label.x - frame.left, label.y - frame.top, face, theme.muted);
    }
  };
})((window.WhyfuseGraph ??= {}));
