/* What Learn paints over the renderer's panes, from `view.overlay`:

     current   the id of the node in hand
     edge      [source, target] of the edge being followed
     arcs      [from, to, label]: dashed arrows that are no edges of the graph
     tagOf(id, pane)   a node's {text, group}, if any. A group's number gives it its colour
     isDim(id) whether a node has not been reached yet
     onPaint() called when all this is on the canvas */
((L) => {
  "use strict";
  const G = window.WhyfuseGraph;
  const BULGE = 46,
    OUTLINE = 36, // what a subgraph's outline adds on each side
    ARROW = 9;
  const GROUP_COLOURS = [4, 6, 8, 9, 7, 10, 12, 5, 11]; // none of a default backend
  L.colourOf = (group) => GROUP_COLOURS[(group - 1) % GROUP_COLOURS.length];

  /** The arcs that close a cycle between groups, wherever it goes on from another member. */
  L.arcsOf = (cycle) =>
    cycle
      .map(([, entered], i) => [entered, cycle[(i + 1) % cycle.length][0], "as one"])
      .filter(([from, to]) => from !== to);

  /** `share` of its width lies to the left of x. */
  function plate({ context, theme }, text, x, y, fill, share) {
    const face = theme.face(600, 11);
    const { width } = theme.fit(text, face, 200);
    const box = { x: x - share * (width + 14), y: y - 9, w: width + 14, h: 18 };
    G.roundBox(context, box, 9, fill, theme.paper, 1.5);
    Object.assign(context, { font: face, fillStyle: theme.paper });
    context.fillText(text, box.x + 7, y + 4);
  }

  function paintNode(frame, { tagOf, isDim }, index) {
    const { context, theme, drawing } = frame;
    const id = drawing.nodes.id[index],
      box = frame.box(index);
    const radius = drawing.isBox(index) ? 7 : box.h / 2;
    const tag = tagOf(id, frame.pane);
    context.globalAlpha = 0.6;
    if (isDim?.(id)) G.roundBox(context, G.grown(box, 1), radius, theme.paper);
    context.globalAlpha = 1;
    if (!tag) return;
    const { line, ink } = theme.palette[tag.group ? L.colourOf(tag.group) : 0];
    if (tag.group) G.roundBox(context, G.grown(box, 1), radius + 1, null, line, 3.5);
    if (frame.scale < G.TITLE_SCALE) return;
    const fill = tag.group ? ink : theme.muted;
    plate(frame, tag.text, box.x + box.w - 6, box.y - (drawing.isBox(index) ? 3 : 6), fill, 1);
  }

  /** From the middle of a node's left (-1) or right (1) side. */
  const port = ({ x, y, w, h }, side) => ({ x: x + w / 2 + side * (w / 2 + 4), y: y + h / 2 });

  /** Nodes in different columns are joined by their facing sides. */
  function routeAcross(from, to) {
    const side = Math.sign(from.x - to.x); // by which the arc arrives
    const a = port(from, -side),
      b = port(to, side);
    return { a, b, side, x: (a.x + b.x) / 2, control: (a.x + b.x) / 2 };
  }

  /** Nodes in one column are joined round the side that has less in the way. */
  function routeRound({ drawing, left }, ends, from, to) {
    const span = drawing.bounds(ends);
    const between = drawing.bounds(drawing.nodesIn(span));
    const crowd = (x) => drawing.nodesIn({ ...span, x, w: BULGE }).length;
    const side = crowd(between.x - BULGE - 1) <= crowd(between.x + between.w + 1) ? -1 : 1;
    const a = port(from, side),
      b = port(to, side);
    const outer = (side < 0 ? between.x : between.x + between.w) - left;
    const x = outer + side * (BULGE + (drawing.groups.id.length ? OUTLINE : 0));
    return { a, b, side, x, control: (8 * x - a.x - b.x) / 6 }; // so the curve's middle is at x
  }

  function paintArc(frame, [source, target, label]) {
    const { context, theme, drawing } = frame;
    const ends = drawing.find([source, target]);
    if (ends.length < 2) return;
    const [from, to] = ends.map((index) => frame.box(index));
    const isApart = from.x + from.w < to.x || to.x + to.w < from.x;
    const { a, b, side, x, control } = isApart
      ? routeAcross(from, to)
      : routeRound(frame, ends, from, to);
    Object.assign(context, { strokeStyle: theme.alert, fillStyle: theme.alert, lineWidth: 2 });
    context.setLineDash([6, 4]);
    const curve = `C${control} ${a.y} ${control} ${b.y} ${b.x + side * ARROW} ${b.y}`;
    context.stroke(new Path2D(`M${a.x} ${a.y}${curve}`));
    context.setLineDash([]);
    context.fill(new Path2D(`M${b.x} ${b.y}l${side * ARROW} -5v10z`));
    const hasRoom = !isApart || Math.hypot(a.x - b.x, a.y - b.y) > 2 * BULGE;
    if (hasRoom) plate(frame, label, x, (a.y + b.y) / 2, theme.alert, 0.5);
  }

  function paint(view, pane) {
    const { canvas, camera, drawing } = view.panes[pane];
    const { theme, overlay } = view;
    const { x: left, y: top, w: width, h: height } = camera.visible();
    const context = canvas.getContext("2d"); // still in the renderer's units
    const box = (index) => {
      const found = drawing.box(index);
      return { ...found, x: found.x - left, y: found.y - top };
    };
    const { scale } = camera;
    const frame = { context, theme, drawing, scale, left, top, width, height, box, pane };
    frame.most = (limit) => limit;
    const focus = getComputedStyle(view.root).getPropertyValue("--graph-focus");
    if (overlay.edge) G.paintEdgesIn(frame, drawing.edgesBetween(...overlay.edge), focus, 3);
    for (const index of drawing.find([overlay.current])) {
      const ring = G.grown(box(index), 5.5);
      context.globalAlpha = 0.4; // arrowheads show through
      G.roundBox(context, ring, drawing.isBox(index) ? 12 : ring.h / 2, null, focus, 7);
      context.globalAlpha = 1;
    }
    for (const index of drawing.nodesIn(camera.visible())) paintNode(frame, overlay, index);
    if (pane === view.panes.length - 1) for (const arc of overlay.arcs) paintArc(frame, arc);
  }

  L.addOverlay = (view) => {
    const paintGraph = view.paint.bind(view);
    view.overlay = { arcs: [], tagOf: () => null };
    view.paint = () => {
      paintGraph();
      if (!view.isOnScreen()) return;
      view.panes.forEach((_, pane) => paint(view, pane));
      view.overlay.onPaint?.();
    };
  };
})((window.WhyfuseLearn ??= {}));
