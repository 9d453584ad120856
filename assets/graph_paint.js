/* Paints one pane.

   A frame carries what the painters share. They draw in the layout's units, measured from the top
   left of the view, since a canvas loses precision far from its origin. */
((G) => {
  "use strict";
  const PIXEL_SCALE = 0.04;
  const MOST_BOXES = 2500,
    MOST_OUTLINES = 400;
  const CLUSTER_SCALE = 0.4;

  function makeFrame(pane, context, theme, colouring) {
    const { drawing, camera } = pane;
    const { scale } = camera;
    const { x: left, y: top, w: width, h: height } = camera.visible();
    let currentFace;
    const shift = (box) => ({ x: box.x - left, y: box.y - top, w: box.w, h: box.h });
    return {
      context,
      theme,
      drawing,
      colouring,
      scale,
      left,
      top,
      width,
      height,
      shift,
      extent: (margin) => [
        left - margin,
        top - margin,
        left + width + margin,
        top + height + margin,
      ],
      box: (i, kind) => shift(drawing.box(i, kind)),
      colour: (i, kind) => theme.palette[drawing.colour(i, colouring, kind)],
      /** Cuts a huge box down to a little more than the view. */
      cropped({ x, y, w, h }) {
        const margin = 40 / Math.min(scale, 1);
        const x0 = Math.max(x, -margin),
          x1 = Math.min(x + w, width + margin);
        const y0 = Math.max(y, -margin),
          y1 = Math.min(y + h, height + margin);
        return { x: x0, y: y0, w: x1 - x0, h: y1 - y0 };
      },
      write(text, x, y, face, colour) {
        if (face !== currentFace) context.font = currentFace = face;
        context.fillStyle = colour;
        context.fillText(text, x, y);
      },
    };
  }

  function paintGroups(frame, groups) {
    const { context, scale } = frame;
    for (const group of groups) {
      const box = frame.cropped(frame.box(group, "group"));
      const { line } = frame.colour(group, "group");
      context.globalAlpha = 0.09;
      G.roundBox(context, box, 12, line);
      context.globalAlpha = 0.75;
      G.roundBox(context, box, 12, null, line, 1 / Math.min(scale, 1));
    }
    context.globalAlpha = 1;
  }

  /** Labels stay in view while their group is. Returns where they are, for clicks. */
  function paintGroupLabels(frame, groups, titleWidth) {
    const { context, theme, drawing, scale } = frame;
    const zoom = scale >= G.FULL_SCALE ? 1 : scale >= G.TITLE_SCALE ? 1.55 : 0.85 / scale;
    const face = theme.face(600, 11);
    const placed = [];
    context.scale(zoom, zoom);
    for (const group of groups) {
      const { x, y, w, h } = frame.box(group, "group");
      const label = drawing.strings[drawing.groups.label[group]];
      const { text, width } = theme.fit(label, face, drawing.box(group, "group").w - 24, 0.5);
      // A larger label grows upwards, away from the first layers.
      const box = { x: x + 5, y: y + 22 - 18 * zoom, w: (width + 12) * zoom, h: 18 * zoom };
      if (box.w + 6 * zoom > w || box.h + 6 * zoom > h) continue;
      const margin = 9 / scale;
      const isStuck = box.y < 0 || box.x < 0;
      if (box.y < 0) box.y = Math.min(margin, y + h - box.h - 4);
      const leftmost = margin + (box.y < 32 / scale ? titleWidth / scale : 0);
      box.x = Math.min(Math.max(box.x, leftmost), x + w - box.w - 4);
      const { fill, line, ink } = frame.colour(group, "group");
      const plate = { x: box.x / zoom, y: box.y / zoom, w: box.w / zoom, h: 18 };
      const isTab = isStuck || zoom > 1;
      if (isTab || box.w > 122) G.roundBox(context, plate, 6, fill, isTab && line);
      frame.write(text, plate.x + 6, plate.y + 13, face, ink);
      placed.push({ group, box: { ...box, x: box.x + frame.left, y: box.y + frame.top } });
    }
    context.scale(1 / zoom, 1 / zoom);
    return placed;
  }

  function paintClusters(frame, nodes) {
    const { context, theme, drawing } = frame;
    const clusters = new Set(nodes.map((node) => drawing.clusterOf[node]));
    clusters.delete(-1);
    const face = theme.face(400, 11);
    for (const cluster of clusters) {
      const label = drawing.strings[drawing.clusters.label[cluster]];
      const { text, width } = theme.fit(label, face, 150, 0.35);
      for (const outline of drawing.clusterOutlines(cluster)) {
        context.setLineDash([4, 3]);
        G.roundBox(context, frame.cropped(frame.shift(outline)), 11, null, theme.edge, 1.2);
        context.setLineDash([]);
        const y = outline.y + outline.h / 2 - 8;
        const place = [outline.w + 7, outline.w + 20, outline.w + 32, -7 - width]
          .map((dx) => ({ x: outline.x + dx, y, w: width, h: 16 }))
          .filter(({ x }) => x >= frame.left && x + width <= frame.left + frame.width)
          .find((box) => !drawing.nodesIn(G.grown(box, 6)).length && !G.isCrossed(drawing, box));
        if (place) frame.write(text, place.x - frame.left, y + 12 - frame.top, face, theme.muted);
      }
    }
  }

  function ring(frame, { kind, index }, colour, lineWidth) {
    const { context, drawing, scale } = frame;
    const box = frame.box(index, kind);
    if (box.x > frame.width + 9 || box.y > frame.height + 9) return;
    if (box.x + box.w < -9 || box.y + box.h < -9) return;
    const gap = kind === "group" ? 0 : Math.max(3.5, 2.5 / scale);
    const radius = kind === "group" ? 12 : gap + (drawing.isBox(index) ? 7 : box.h / 2);
    const pen = lineWidth / Math.min(scale, 1);
    G.roundBox(context, frame.cropped(G.grown(box, gap)), radius, null, colour, pen);
  }

  function paintRings(frame, { hovered, picked, linked, marked }, nodes) {
    const { theme } = frame;
    if (hovered) ring(frame, hovered, theme.edge, 1.5);
    for (const [set, colour] of [
      [marked.noted, theme.focus],
      [linked, theme.text],
      [marked.nodes, theme.alert],
    ]) {
      const shown = set.size ? nodes.filter((node) => set.has(node)) : [];
      if (shown.length > frame.most(MOST_OUTLINES)) continue;
      for (const index of shown)
        ring(frame, { kind: "node", index }, colour, set.size > 1 ? 1.5 : 2);
    }
    for (const item of picked) ring(frame, item, theme.text, 2);
  }

  /** `picture` is a context to paint on instead of the canvas, with nothing left out for speed. */
  G.paintPane = (pane, theme, colouring, picture) => {
    const { drawing, camera, hovered, marked } = pane;
    const context = picture ?? G.startFrame(pane.canvas, camera.width, camera.height, theme);
    context.scale(camera.scale, camera.scale);
    const frame = makeFrame(pane, context, theme, colouring);
    frame.most = (limit) => (picture ? Infinity : limit);
    const nodes = drawing.nodeIndex.within(...frame.extent(30));
    const isFar = !picture && (frame.scale < PIXEL_SCALE || nodes.length > MOST_BOXES);
    const groups = drawing.groupIndex
      .within(...frame.extent(0))
      .filter((group) => drawing.groups.box[4 * group + 3] * frame.scale > 6);
    if (groups.length <= frame.most(MOST_OUTLINES)) paintGroups(frame, groups);

    context.globalAlpha = frame.scale < 0.2 ? 0.6 : 1;
    G.paintEdges(frame, nodes);
    context.globalAlpha = 1;
    for (const item of new Set([hovered, ...pane.picked])) {
      if (item?.kind !== "node") continue;
      const edges = [...drawing.edgesIn(item.index), ...drawing.edgesOut(item.index)];
      G.paintEdgesIn(frame, edges, theme.muted, 1.6);
    }
    G.paintEdgesIn(frame, marked.edges, theme.alert, 2);

    if (isFar) G.paintNodePixels(frame, nodes);
    else G.paintNodes(frame, nodes);
    if (frame.scale >= CLUSTER_SCALE) paintClusters(frame, nodes);
    G.paintEdgeLabels(frame, nodes);
    paintRings(frame, pane, nodes);
    G.paintBadges(frame, nodes);
    pane.labels = paintGroupLabels(frame, groups, pane.titleWidth);
  };
})((window.WhyfuseGraph ??= {}));
