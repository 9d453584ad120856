/* One pane's drawing, unpacked from what whyfuse/view/scene.py packs, and questions about it.
   Nodes, edges and groups are named here by position; ids are for the caller. */
((G) => {
  "use strict";
  G.Shape = { LAYER: 0, TERMINAL: 1, PILL: 2, SUMMARY: 3 };
  G.Badge = { NONE: 0, MISSED: 1, ERROR: 2 };
  G.LEG = 10; // numbers in a leg, as whyfuse/view/layout/block.py describes them
  G.clamp = (value, least, most) => Math.min(Math.max(value, least), most);

  function decode(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return new Int32Array(bytes.buffer);
  }

  const table = (columns) =>
    Object.fromEntries(Object.entries(columns).map(([key, text]) => [key, decode(text)]));
  const row = ({ starts, values }, i) => values.subarray(starts[i], starts[i + 1]);

  function positions(ids) {
    const map = new Map();
    ids.forEach((id, i) => map.set(id, i));
    return map;
  }

  /** For each node, the edges that have it at one end (0 is the source, 1 the target). */
  function edgesByNode(ends, end, count) {
    const starts = new Int32Array(count + 1);
    for (let i = end; i < ends.length; i += 2) starts[ends[i] + 1]++;
    for (let i = 0; i < count; i++) starts[i + 1] += starts[i];
    const next = starts.slice();
    const values = new Int32Array(ends.length / 2);
    for (let edge = 0; edge < values.length; edge++) values[next[ends[2 * edge + end]]++] = edge;
    return { starts, values };
  }

  function legBoxes(path) {
    const boxes = new Int32Array((4 * path.length) / G.LEG);
    for (let at = 0, to = 0; at < path.length; at += G.LEG, to += 4) {
      const top = path[at + 9],
        lane = path[at + 4],
        end = path[at + 7];
      const start = top === path[at + 1] ? path[at] : lane;
      boxes[to] = Math.min(start, lane, end);
      boxes[to + 1] = top;
      boxes[to + 2] = Math.max(start, lane, end) - boxes[to];
      boxes[to + 3] = path[at + 8] - top;
    }
    return boxes;
  }

  G.Drawing = class {
    constructor(packed, colourings) {
      const { name, title, width, height, strings } = packed;
      Object.assign(this, { name, title, width, height, strings, colourings });
      for (const key of ["nodes", "edges", "legs", "groups", "clusters", "chips", "counterparts"]) {
        this[key] = table(packed[key]);
      }
      this.anchors = new Map(packed.anchors);
      this.count = this.nodes.id.length;
      this.position = { node: positions(this.nodes.id), group: positions(this.groups.id) };
      this.nodeIndex = new G.BoxIndex(this.nodes.box);
      this.groupIndex = new G.BoxIndex(this.groups.box);
      this.legIndex = new G.BoxIndex(legBoxes(this.legs.path));
      this.outgoing = edgesByNode(this.edges.ends, 0, this.count);
      this.incoming = edgesByNode(this.edges.ends, 1, this.count);
      this.clusterOf = new Int32Array(this.count).fill(-1);
      this.clusters.label.forEach((_, cluster) => {
        for (const node of row(this.clusters, cluster)) this.clusterOf[node] = cluster;
      });
      this.endsAtNode = new Uint8Array(this.legs.path.length / G.LEG);
      for (let at = 0, legs = this.edges.legs; at < legs.length; at += 3) {
        this.endsAtNode[legs[at + 2] >= 0 ? legs[at + 2] : legs[at + 1]] = 1;
      }
      // Worked out when first in view: clusters' outlines, and where edge labels go.
      this.outlines = new Map();
      this.labels = new Map();
    }

    /** The table of "node" or of "group". */
    tableOf(kind) {
      return kind === "group" ? this.groups : this.nodes;
    }

    box(i, kind = "node") {
      const box = this.tableOf(kind).box;
      return { x: box[4 * i], y: box[4 * i + 1], w: box[4 * i + 2], h: box[4 * i + 3] };
    }

    centre(node) {
      const { x, y, w, h } = this.box(node);
      return { x: x + w / 2, y: y + h / 2 };
    }

    colour(i, colouring, kind = "node") {
      return this.tableOf(kind).colours[i * this.colourings.length + colouring];
    }

    /** Terminals and pills keep their own look in every colouring. */
    isBox(node) {
      const shape = this.nodes.shape[node];
      return shape === G.Shape.LAYER || shape === G.Shape.SUMMARY;
    }

    chipsOf(node) {
      return Array.from(row(this.chips, node), (text) => this.strings[text]);
    }

    edgesOut(node) {
      return row(this.outgoing, node);
    }

    edgesIn(node) {
      return row(this.incoming, node);
    }

    /** The edge from one id to another, or the edges that join them through pills. */
    edgesBetween(sourceId, targetId) {
      const [source, target] = [sourceId, targetId].map((id) => this.position.node.get(id));
      if (source === undefined) return [];
      const paths = [{ node: source, edges: [] }];
      const seen = new Set();
      for (const { node, edges } of paths) {
        for (const edge of this.edgesOut(node)) {
          const reader = this.edges.ends[2 * edge + 1];
          if (reader === target) return [...edges, edge];
          if (this.nodes.shape[reader] !== G.Shape.PILL || seen.has(reader)) continue;
          seen.add(reader);
          paths.push({ node: reader, edges: [...edges, edge] });
        }
      }
      return [];
    }

    legsOf(edge) {
      return this.edges.legs.subarray(3 * edge, 3 * edge + 3).filter((leg) => leg >= 0);
    }

    /** The positions of those of the ids that this drawing has. */
    find(ids) {
      return Array.from(ids, (id) => this.position.node.get(id)).filter((i) => i !== undefined);
    }

    counterpartsIn(other, node) {
      return other.find(row(this.counterparts, node));
    }

    members(group) {
      const { x, y, w, h } = this.box(group, "group");
      return this.nodeIndex.within(x, y, x + w, y + h).filter((i) => this.nodes.group[i] === group);
    }

    /** The box round some nodes. */
    bounds(nodes, padding = 0) {
      let left = Infinity,
        top = Infinity,
        right = -Infinity,
        bottom = -Infinity;
      for (const node of nodes) {
        const { x, y, w, h } = this.box(node);
        left = Math.min(left, x - padding);
        top = Math.min(top, y - padding);
        right = Math.max(right, x + w + padding);
        bottom = Math.max(bottom, y + h + padding);
      }
      return { x: left, y: top, w: right - left, h: bottom - top };
    }

    nodesIn({ x, y, w, h }) {
      return this.nodeIndex.within(x, y, x + w, y + h);
    }

    /** Boxes round a cluster's nodes that cover no other node: one if it can be, else several. */
    clusterOutlines(cluster) {
      if (!this.outlines.has(cluster)) {
        const outline = (nodes) => this.bounds(nodes, 7);
        const isClear = (nodes) =>
          this.nodesIn(outline(nodes)).every((node) => this.clusterOf[node] === cluster);
        const all = Array.from(row(this.clusters, cluster));
        all.sort((a, b) => this.box(a).y - this.box(b).y);
        const parts = isClear(all) ? [all] : [];
        for (const node of parts.length ? [] : all) {
          const part = parts.findLast((nodes) => isClear([...nodes, node]));
          if (part) part.push(node);
          else parts.push([node]);
        }
        this.outlines.set(cluster, parts.map(outline));
      }
      return this.outlines.get(cluster);
    }

    /** A heading and further lines that say in full what a node or group is. */
    describe({ kind, index }) {
      const text = (column, i) => this.strings[column[i]];
      if (kind === "group") return [text(this.groups.label, index)];
      const { title, subtitle, group, badge } = this.nodes;
      return [
        text(title, index),
        text(subtitle, index),
        this.chipsOf(index).join(this.nodes.shape[index] === G.Shape.SUMMARY ? ", " : " + "),
        group[index] >= 0 && text(this.groups.label, group[index]),
        this.clusterOf[index] >= 0 && text(this.clusters.label, this.clusterOf[index]),
        ["", "Missed fusion", "Error"][badge[index]],
      ].filter((line, i) => line || !i);
    }
  };
})((window.WhyfuseGraph ??= {}));
