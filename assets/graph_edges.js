/* Paints edges and their labels. `frame` is described in graph_paint.js. */
((G) => {
  "use strict";
  const ARROW = 7;
  const CURVE_SCALE = 0.2,
    LABEL_SCALE = 0.8;
  const MOST_LEGS = 1500,
    MOST_CURVES = 500,
    SAMPLED_LEGS = 400,
    MOST_LABELS = 8;

  /** Strokes legs. Unless `whole`, the stretch that a leg shares with another is left to that one. */
  function strokeLegs(frame, legs, colour, lineWidth, whole) {
    const { context, drawing, scale, left, top, width, height } = frame;
    const path = drawing.legs.path;
    const isCurved = scale >= CURVE_SCALE && legs.length <= frame.most(MOST_CURVES);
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

    for (const leg of legs) {
      const at = leg * G.LEG;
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
      const hasArrow = isCurved && drawing.endsAtNode[leg];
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

  /** Legs past counting merge into a band, so a sample of them looks the same. */
  function thinned(frame, legs) {
    if (legs.length <= frame.most(MOST_LEGS)) return legs;
    const step = Math.ceil(legs.length / SAMPLED_LEGS);
    return legs.filter((_, i) => i % step === 0);
  }

  G.paintEdges = (frame, nodes) => {
    const { drawing } = frame;
    const all = drawing.legIndex.within(...frame.extent(ARROW));
    const legs = thinned(frame, all);
    if (legs !== all && frame.scale >= G.TITLE_SCALE) {
      // Nodes that can be read keep their own edges.
      for (const edges of nodes.flatMap((node) => [
        drawing.edgesIn(node),
        drawing.edgesOut(node),
      ])) {
        for (const edge of edges.subarray(0, 4)) legs.push(...drawing.legsOf(edge));
      }
    }
    strokeLegs(frame, legs, frame.theme.edge, 1.3, false);
  };

  G.paintEdgesIn = (frame, edges, colour, lineWidth) => {
    const legs = new Set(edges.flatMap((edge) => Array.from(frame.drawing.legsOf(edge))));
    strokeLegs(frame, thinned(frame, [...legs]), colour, lineWidth, true);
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

  /** Places beside an edge for its label: where it starts, or else where it ends. */
  function labelPlaces(drawing, edge, w, avoidsStart) {
    const legs = drawing.legsOf(edge);
    const beside = (x, y) => [x + 8, x - 8 - w].map((left) => ({ x: left, y, w, h: 10 }));
    return Array.from(legs).flatMap((leg) => {
      const [x0, y0, , , , , , x1, y1] = drawing.legs.path.subarray(leg * G.LEG);
      if (y1 - y0 < 22) return [];
      const atStart = leg === legs[0] && !(avoidsStart && x0 !== x1) ? beside(x0, y0 + 8) : [];
      // Left of where an edge enters a group stands the group's label.
      const atEnd = beside(x1, y1 - 18).slice(0, legs.length > 1 ? 1 : 2);
      return [...atStart, ...(drawing.endsAtNode[leg] ? atEnd : [])];
    });
  }

  /** Each different label of a node's edges once, and only where nothing runs through it. */
  function placeLabels({ drawing, theme }, node, face) {
    const { label, ends } = drawing.edges;
    const lean = (edge) => Math.abs(drawing.centre(ends[2 * edge + 1]).x - drawing.centre(node).x);
    const edges = Array.from(drawing.edgesOut(node).subarray(0, MOST_LABELS));
    const differ = edges.some((edge) => label[edge] !== label[edges[0]]);
    const placed = new Map();
    for (const edge of edges.sort((a, b) => lean(a) - lean(b))) {
      if (!drawing.strings[label[edge]] || placed.has(label[edge])) continue;
      const { text, width } = theme.fit(drawing.strings[label[edge]], face, 130, 0.5);
      const box = labelPlaces(drawing, edge, width, differ).find(
        (place) => !G.isCrossed(drawing, place) && !drawing.nodesIn(place).length,
      );
      if (box) placed.set(label[edge], { text, ...box });
    }
    return [...placed.values()];
  }

  G.paintEdgeLabels = (frame, nodes) => {
    if (frame.scale < LABEL_SCALE) return;
    const { drawing, theme } = frame;
    const face = theme.face(400, 9.5);
    const shown = [];
    for (const node of nodes) {
      if (!drawing.labels.has(node)) drawing.labels.set(node, placeLabels(frame, node, face));
      for (const label of drawing.labels.get(node)) {
        const { text, x, y, w } = label;
        const hides = (other) =>
          Math.abs(other.y - y) < 10 && other.x < x + w && x < other.x + other.w;
        if (shown.some(hides)) continue;
        shown.push(label);
        frame.write(text, x - frame.left, y + 8.5 - frame.top, face, theme.muted);
      }
    }
  };
})((window.WhyfuseGraph ??= {}));
