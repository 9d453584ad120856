/* One pane: a canvas, a drawing, a camera, and what is picked or marked in it.
   An item is {kind: "node" | "group", index}. */
((G) => {
  "use strict";
  const READABLE_SCALE = 0.9;
  const NEIGHBOURS = 48;

  G.Pane = class {
    camera = new G.Camera();
    drawing = null;
    hovered = null;
    picked = [];
    /** Counterparts of what is picked in the other pane. */
    linked = new Set();
    marked = { nodes: new Set(), noted: new Set(), edges: [] };
    labels = [];

    constructor(parent) {
      this.element = G.element("div", "graph-pane", parent);
      this.canvas = G.element("canvas", "", this.element);
      this.title = G.element("div", "graph-title", this.element);
      Object.assign(this.canvas, { tabIndex: 0, role: "application" });
    }

    setDrawing(drawing) {
      this.drawing = this.camera.world = drawing;
      this.hovered = null;
      this.labels = [];
      this.element.dataset.pane = drawing.name;
      this.title.textContent = drawing.title;
      this.canvas.ariaLabel = `${drawing.title || "Layers"}: the arrow keys move along edges`;
    }

    measure() {
      this.camera.width = this.element.clientWidth;
      this.camera.height = this.element.clientHeight;
      this.titleWidth = this.title.offsetWidth;
    }

    showWhole(scale) {
      this.camera.jump({ x: this.drawing.width / 2, y: this.drawing.height / 2, scale });
    }

    showTop() {
      const { camera, drawing } = this;
      const scale = READABLE_SCALE,
        width = camera.width / scale;
      const firstScreen = drawing.nodeIndex.within(0, 0, drawing.width, camera.height / scale);
      const bounds = drawing.bounds(firstScreen);
      const across = firstScreen.map((node) => drawing.centre(node).x).sort((a, b) => a - b);
      let x = bounds.w <= width ? bounds.x + bounds.w / 2 : across[across.length >> 1];
      if (drawing.width <= width) x = drawing.width / 2;
      camera.jump({ x, y: camera.topAt(scale), scale });
    }

    /** Nodes round a point (by default the middle of the view), nearest first. */
    nearest({ x, y } = this.camera) {
      const { drawing } = this;
      let nodes = [];
      for (let reach = 400; nodes.length < Math.min(NEIGHBOURS, drawing.count); reach *= 2) {
        nodes = drawing.nodeIndex.within(x - reach, y - reach, x + reach, y + reach);
      }
      return nodes
        .map((node) => {
          const centre = drawing.centre(node);
          return { node, ...centre, distance: Math.hypot(centre.x - x, centre.y - y) };
        })
        .sort((a, b) => a.distance - b.distance);
    }

    /** Where this pane must look to match a point of the other, or null if nothing corresponds. */
    placeMatching(leader, point) {
      const { w, h } = leader.camera.visible();
      let first = null,
        total = 0,
        dx = 0,
        dy = 0;
      for (const near of leader.nearest(point).slice(0, NEIGHBOURS)) {
        const counterparts = leader.drawing.counterpartsIn(this.drawing, near.node);
        if (!counterparts.length) continue;
        const there = this.drawing.centre(counterparts[counterparts.length >> 1]);
        const offset = { x: there.x - near.x, y: there.y - near.y, distance: near.distance };
        first ??= offset;
        // A blend of the neighbours that agree keeps the follower from jumping node to node.
        if (Math.abs(offset.x - first.x) > w / 3 || Math.abs(offset.y - first.y) > h / 2) continue;
        const weight = Math.exp(-(((near.distance - first.distance) / 160) ** 2));
        total += weight;
        dx += weight * offset.x;
        dy += weight * offset.y;
      }
      return first && { x: point.x + dx / total, y: point.y + dy / total };
    }

    /** Notes the nodes in view, so that `returnTo` can find the same place in another drawing. */
    place() {
      const { camera, drawing } = this;
      const picked = this.picked
        .filter(({ kind }) => kind === "node")
        .map(({ index }) => ({ node: index, ...drawing.centre(index) }))
        .filter(({ x, y }) => G.holds(camera.visible(), x, y));
      // Copies and converts are numbered anew in each result, so their ids mark no place.
      const anchors = [...picked, ...this.nearest()]
        .filter(({ node }) => drawing.nodes.shape[node] !== G.Shape.PILL)
        .map(({ node, x }) => ({
          id: drawing.nodes.id[node],
          layer: drawing.anchors.get(drawing.nodes.id[node]) ?? drawing.nodes.id[node],
          dx: camera.x - x,
          dy: camera.y - drawing.box(node).y,
        }));
      return { anchors, scale: camera.scale };
    }

    /** Returns whether this drawing has any of the place's nodes. */
    returnTo({ anchors, scale }) {
      const { drawing } = this;
      for (const { id, layer, dx, dy } of anchors) {
        const boxes = [...drawing.anchors].filter(([, first]) => first === layer);
        const [node] = drawing.find([id, layer, ...boxes.map(([box]) => box)]);
        if (node === undefined) continue;
        this.camera.jump({ x: drawing.centre(node).x + dx, y: drawing.box(node).y + dy, scale });
        return true;
      }
      return false;
    }

    /** The item at a point of the pane: a group's label, a node, or a group's outline. */
    itemAt(px, py) {
      const { drawing, camera } = this;
      const { x, y } = camera.toWorld(px, py);
      const label = this.labels.find(({ box }) => G.holds(box, x, y));
      if (label) return { kind: "group", index: label.group };
      const round = (reach) => [x - reach, y - reach, x + reach, y + reach];
      const slack = 4 / camera.scale;
      const node =
        drawing.nodeIndex.within(...round(0))[0] ?? drawing.nodeIndex.within(...round(slack))[0];
      if (node !== undefined) return { kind: "node", index: node };
      const group = drawing.groupIndex
        .within(...round(slack))
        .find((i) => !G.holds(G.grown(drawing.box(i, "group"), -slack), x, y));
      return group === undefined ? null : { kind: "group", index: group };
    }

    /** The node that an arrow key leads to from an item: along an edge, or across to a sibling. */
    step(item, key) {
      const { drawing } = this;
      if (!item) return this.nearest()[0]?.node;
      if (item.kind === "group") return drawing.members(item.index)[0];
      const { ends } = drawing.edges;
      const readers = (node) => Array.from(drawing.edgesOut(node), (edge) => ends[2 * edge + 1]);
      const sources = (node) => Array.from(drawing.edgesIn(node), (edge) => ends[2 * edge]);
      const from = item.index,
        here = drawing.centre(from);
      let choices;
      if (key === "ArrowDown") choices = readers(from);
      else if (key === "ArrowUp") choices = sources(from);
      else {
        const side = key === "ArrowRight" ? 1 : -1;
        const sameRank = drawing.nodeIndex.within(0, here.y, drawing.width, here.y);
        choices = [
          ...sources(from).flatMap(readers),
          ...readers(from).flatMap(sources),
          ...sameRank,
        ];
        choices = choices.filter((node) => (drawing.centre(node).x - here.x) * side > 0);
      }
      const distance = (node) => {
        const { x, y } = drawing.centre(node);
        return Math.hypot(x - here.x, y - here.y);
      };
      return choices.sort((a, b) => distance(a) - distance(b))[0];
    }

    /** Brings an item into view, zooming in first if nothing could be read. */
    reveal({ kind, index }) {
      const { camera, drawing } = this;
      let box = drawing.box(index, kind);
      if (!box.w) return;
      if (kind === "group" && box.w * READABLE_SCALE > camera.width) {
        box = G.grown(drawing.box(drawing.members(index)[0]), 40);
      }
      if (camera.scale < 0.4) {
        const y = box.y + Math.min(box.h / 2, camera.topAt(READABLE_SCALE));
        camera.jump({ x: box.x + box.w / 2, y, scale: READABLE_SCALE });
      } else {
        camera.bring(G.grown(box, 12));
      }
    }
  };
})((window.WhyfuseGraph ??= {}));
