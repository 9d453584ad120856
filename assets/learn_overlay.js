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
  const GROUP_COLOURS = [10, 7, 6, 8, 9, 4, 12, 5, 11]; // none of a default backend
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
    plate(frame, tag.text, box.x + box.w - 6, box.y - 3, fill, 1);
  }

  /** Goes round the side on which it has less in its way. */
  function paintArc(frame, [from, to, label]) {
    const { context, theme, drawing } = frame;
    const ends = drawing.find([from, to]);
    if (ends.length < 2) return;
    const span = drawing.bounds(ends);
    const between = drawing.bounds(drawing.nodesIn({ ...span, x: 0, w: drawing.width }));
    const side = span.x - between.x <= between.x + between.w - span.x - span.w ? -1 : 1;
    const [a, b] = ends.map((index) => {
      const { x, y, w, h } = frame.box(index);
      return { x: x + w / 2 + side * (w / 2 + 7), y: y + h / 2 };
    });
    const outer = (side < 0 ? between.x : between.x + between.w) - frame.left;
    const x = outer + side * (BULGE + (drawing.groups.id.length ? OUTLINE : 0)),
      rise = a.y === b.y ? BULGE : 0;
    Object.assign(context, { strokeStyle: theme.alert, fillStyle: theme.alert, lineWidth: 2 });
    context.setLineDash([6, 4]);
    const control = (8 * x - a.x - b.x) / 6; // so that the curve's middle lies at x
    context.stroke(
      new Path2D(
        `M${a.x} ${a.y}C${control} ${a.y + rise} ${control} ${b.y} ${b.x + side * ARROW} ${b.y}`,
      ),
    );
    context.setLineDash([]);
    context.fill(new Path2D(`M${b.x} ${b.y}l${side * ARROW} -5v10z`));
    plate(frame, label, x, (a.y + b.y) / 2, theme.alert, 0.5);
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
    const focus = getComputedStyle(view.root).getPropertyValue("--graph-focus");
    if (overlay.edge) G.paintEdgesIn(frame, drawing.edgesBetween(...overlay.edge), focus, 3);
    for (const index of drawing.find([overlay.current])) {
      const ring = G.grown(box(index), 6.5);
      G.roundBox(context, ring, drawing.isBox(index) ? 12 : ring.h / 2, null, focus, 2.5);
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
