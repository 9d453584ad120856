/* The graph renderer. It needs graph.css and every graph_*.js, in any order, and nothing else.

     const view = WhyfuseGraph.mount(element, { onSelect, onHover, onOpen, onPaint });
     view.show(scene);                 // from whyfuse.view.pack_scene

   The view fills `element`, which must have a height. A target is {pane, kind, id}: a pane's name
   (the last pane if left out), "node" (the default) or "group", and an id.

     view.show(scene)        keeps the place, selection and marks while scene.subject is the same
     view.select(target)     or null. `second` may give a second node's id. Does not call onSelect
     view.selection          the selected target, or null
     view.reveal(target)     brings it into view; returns whether it exists
     view.mark({pane, nodes: [id], edges: [[source, target]]})   in the alert colour; null clears.
                             `noted: {pane's name: [id]}` rings further nodes, in the focus colour
     view.setColouring(name) "backend", "split", "type" or "time"
     view.zoom(factor), view.fit()
     view.locate(target)     its {x, y, width, height} in the browser's window, or null
     view.destroy()

     onSelect(target | null) the user picked something (Shift adds `second`), or a new scene lacks
                             some of what was selected
     onHover(target | null)
     onOpen(target)          a double click, or Enter
     onPaint()               a scene given to show() is on the screen

   Drag or scroll to pan; Ctrl or Cmd and scroll, or pinch, to zoom. With focus on a pane: arrows,
   Page Up and Page Down, Enter, Escape, +, - and 0 (fit). A change of `data-theme` repaints. */
((G) => {
  "use strict";
  const WHOLE_SCALE = 0.65; // the least at which a graph opens whole

  class View {
    panes = [];
    selection = null;
    marks = null;
    colouring = "backend";
    /** Until the user moves, every new scene and size gets the opening view. */
    hasMoved = false;

    constructor(parent, callbacks) {
      this.callbacks = callbacks;
      this.root = G.element("div", "graph", parent);
      this.minimap = new G.Minimap(this.root, (fraction) => this.scrollTo(fraction));
      G.addZoomButtons(this);
      this.tooltip = new G.Tooltip(this.root);
      this.status = Object.assign(G.element("div", "graph-status", this.root), { role: "status" });

      const restyle = () => {
        this.theme = null;
        this.redraw();
      };
      this.stop = new AbortController();
      document.fonts.addEventListener("loadingdone", restyle, { signal: this.stop.signal });
      // A change of density resizes the window, though not always the element.
      addEventListener("resize", () => this.redraw(), { signal: this.stop.signal });
      this.observers = [new MutationObserver(restyle), new ResizeObserver(() => this.resized())];
      this.observers[0].observe(document, { subtree: true, attributeFilter: ["data-theme"] });
      this.observers[1].observe(this.root);
    }

    show(scene) {
      const isSame = scene.subject === this.subject;
      const keepsPlace = isSame && (this.hasMoved || this.selection) && this.isOnScreen();
      const byLead = [...this.panes].sort((a, b) => (b === this.leader) - (a === this.leader));
      const places = keepsPlace ? byLead.map((pane) => [pane.drawing.name, pane.place()]) : [];
      const isResized = scene.panes.length !== this.panes.length;
      this.subject = scene.subject;
      this.tooltip.hide();
      this.setPanes(scene);
      this.leader = undefined;
      for (const [name, place] of places) {
        const pane = this.paneNamed(name);
        if (!pane?.returnTo(place) || this.leader) continue;
        this.leader = pane;
        this.follow(pane, "jump");
      }
      this.hasMoved = Boolean(this.leader);
      if (!this.leader) this.showOpening();

      const wanted = this.selection;
      this.mark(isSame ? this.marks : null);
      this.select(isSame ? wanted : null);
      const isLost = wanted && (!this.selection || wanted.second !== this.selection.second);
      if (isLost) this.callbacks.onSelect?.(this.selection);
      else if (isResized && this.leader && this.selection) this.reveal(this.selection);
      this.isUnreported = true;
    }

    /** Panes are kept by name, and with them the keyboard's focus. */
    setPanes(scene) {
      const old = this.panes;
      this.panes = scene.panes.map((packed) => {
        let pane = old.find(({ drawing }) => drawing.name === packed.name);
        if (!pane) G.listen(this, (pane = new G.Pane(this.root)));
        pane.setDrawing(new G.Drawing(packed, scene.colourings));
        return pane;
      });
      for (const pane of old) if (!this.panes.includes(pane)) pane.element.remove();
      this.panes.reduceRight((next, { element }) => {
        if (element.nextSibling !== next) next.before(element);
        return element;
      }, this.minimap.element);
      this.measure();
    }

    measure() {
      for (const part of [...this.panes, this.minimap]) part.measure();
    }

    isOnScreen() {
      return (
        this.panes.length > 0 && this.panes.every(({ camera }) => camera.width && camera.height)
      );
    }

    resized() {
      this.measure();
      if (!this.hasMoved) this.showOpening();
      this.paint(); // now, or the old picture would show stretched for a frame
    }

    wholeScale() {
      return Math.min(...this.panes.map(({ camera }) => camera.fitScale()));
    }

    showOpening() {
      if (!this.isOnScreen()) return;
      const scale = this.wholeScale();
      for (const pane of this.panes) {
        if (scale >= WHOLE_SCALE) pane.showWhole(scale);
        else pane.showTop();
      }
    }

    paneNamed(name) {
      return name ? this.panes.find(({ drawing }) => drawing.name === name) : this.panes.at(-1);
    }

    otherPane(pane) {
      return this.panes.find((other) => other !== pane);
    }

    resolve(target) {
      const pane = target && this.paneNamed(target.pane);
      const kind = target?.kind ?? "node";
      const index = pane?.drawing.position[kind].get(target.id);
      return index === undefined ? {} : { pane, item: { kind, index } };
    }

    targetOf({ drawing }, item) {
      return (
        item && {
          pane: drawing.name,
          kind: item.kind,
          id: drawing.tableOf(item.kind).id[item.index],
        }
      );
    }

    select(target) {
      for (const pane of this.panes) Object.assign(pane, { picked: [], linked: new Set() });
      const { pane, item } = this.resolve(target);
      this.selection = pane ? this.targetOf(pane, item) : null;
      this.redraw();
      if (!pane) return;
      pane.picked = [item];
      const second = this.resolve({ pane: target.pane, id: target.second }).item;
      if (second) {
        pane.picked.push(second);
        this.selection.second = target.second;
      }
      const other = this.otherPane(pane);
      if (other) other.linked = new Set(pane.picked.flatMap((one) => this.counterparts(pane, one)));
    }

    counterparts(pane, { kind, index }) {
      const nodes = kind === "group" ? pane.drawing.members(index) : [index];
      return nodes.flatMap((node) =>
        pane.drawing.counterpartsIn(this.otherPane(pane).drawing, node),
      );
    }

    bringCounterparts(pane, item) {
      const other = this.otherPane(pane);
      const nodes = other ? this.counterparts(pane, item) : [];
      if (!nodes.length) return;
      const all = other.drawing.bounds(nodes, 12),
        view = other.camera.visible();
      const fits = all.w <= view.w && all.h <= view.h;
      other.camera.bring(fits ? all : other.drawing.bounds(nodes.slice(0, 1), 12));
    }

    /** The user's click or key. */
    pick(pane, item, isSecond = false) {
      const target = this.targetOf(pane, item),
        first = this.selection;
      const pairs = isSecond && first?.kind === "node" && target?.kind === "node";
      if (pairs && first.pane === target.pane && first.id !== target.id) {
        this.select({ ...first, second: target.id });
      } else {
        this.select(target);
      }
      if (item) {
        this.leader = pane;
        this.hasMoved = true;
        this.bringCounterparts(pane, item);
      }
      this.status.textContent = item ? pane.drawing.describe(item).join(", ") : "";
      this.callbacks.onSelect?.(this.selection);
    }

    open(pane, item) {
      if (item) this.callbacks.onOpen?.(this.targetOf(pane, item));
    }

    reveal(target) {
      const { pane, item } = this.resolve(target);
      if (!pane) return false;
      pane.reveal(item);
      this.moved(pane);
      this.bringCounterparts(pane, item);
      return true;
    }

    mark(marks) {
      this.marks = marks;
      for (const pane of this.panes) {
        const noted = pane.drawing.find(marks?.noted?.[pane.drawing.name] ?? []);
        pane.marked = { nodes: new Set(), noted: new Set(noted), edges: [] };
      }
      const pane = marks && this.paneNamed(marks.pane);
      if (pane) {
        const { drawing } = pane;
        const edges = (marks.edges ?? []).flatMap((pair) => drawing.edgesBetween(...pair));
        Object.assign(pane.marked, { nodes: new Set(drawing.find(marks.nodes ?? [])), edges });
      }
      this.redraw();
    }

    setColouring(name) {
      this.colouring = name;
      this.redraw();
    }

    locate(target) {
      const { pane, item } = this.resolve(target);
      if (!pane) return null;
      const { x, y, w, h } = pane.drawing.box(item.index, item.kind);
      const { scale } = pane.camera,
        view = pane.camera.visible();
      const { left, top } = pane.canvas.getBoundingClientRect();
      return {
        x: left + (x - view.x) * scale,
        y: top + (y - view.y) * scale,
        width: w * scale,
        height: h * scale,
      };
    }

    hover(pane, item, point) {
      pane.canvas.style.cursor = item ? "pointer" : "grab";
      if (item?.kind !== pane.hovered?.kind || item?.index !== pane.hovered?.index) {
        pane.hovered = item;
        this.redraw();
        this.callbacks.onHover?.(this.targetOf(pane, item));
      }
      if (item)
        this.tooltip.show(pane.drawing.describe(item), pane.element.offsetLeft + point.x, point.y);
      else this.tooltip.hide();
    }

    zoom(factor, pane = this.leader ?? this.panes.at(-1)) {
      if (!pane) return;
      pane.camera.zoomBy(factor, pane.camera.width / 2, pane.camera.height / 2);
      this.moved(pane);
    }

    fit() {
      const scale = this.wholeScale();
      for (const pane of this.panes) pane.showWhole(scale);
      this.hasMoved = true;
      this.redraw();
    }

    /** Goes to a fraction of the last pane's height, and across to its nodes if none is in view. */
    scrollTo(fraction) {
      const pane = this.panes.at(-1);
      if (!pane?.drawing.count) return;
      const { camera, drawing } = pane;
      camera.jump({ y: fraction * drawing.height });
      const view = camera.visible();
      if (!drawing.nodesIn(view).length) {
        const level = drawing.nodesIn({ ...view, x: 0, w: drawing.width });
        if (level.length) camera.jump({ x: drawing.centre(level[level.length >> 1]).x });
      }
      this.moved(pane);
    }

    /** Called after the user, or `reveal`, has moved a pane's camera. */
    moved(pane) {
      this.leader = pane;
      this.hasMoved = true;
      this.hover(pane, null);
      this.follow(pane, "glide");
      this.redraw();
    }

    follow(leader, how) {
      const other = this.otherPane(leader);
      if (!other) return;
      const { scale, goal } = leader.camera;
      const place = other.placeMatching(leader, goal ?? leader.camera) ?? {};
      if (scale === other.camera.scale) other.camera[how](place);
      else other.camera.jump({ ...place, scale });
    }

    redraw() {
      this.frame ??= requestAnimationFrame((now) => {
        this.frame = null;
        const elapsed = this.glidedAt ? now - this.glidedAt : 16;
        const isGliding = this.panes.filter(({ camera }) => camera.advance(elapsed)).length > 0;
        this.glidedAt = isGliding ? now : null;
        this.paint();
        if (isGliding) this.redraw();
      });
    }

    paint() {
      if (!this.isOnScreen()) return;
      this.theme ??= new G.Theme(this.root);
      const last = this.panes.at(-1);
      const colouring = Math.max(last.drawing.colourings.indexOf(this.colouring), 0);
      for (const pane of this.panes) G.paintPane(pane, this.theme, colouring);
      this.minimap.paint(last, this.theme, colouring);
      if (this.isUnreported) {
        this.isUnreported = false;
        this.callbacks.onPaint?.();
      }
    }

    destroy() {
      cancelAnimationFrame(this.frame);
      this.stop.abort();
      for (const observer of this.observers) observer.disconnect();
      this.root.remove();
    }
  }

  G.mount = (element, callbacks = {}) => new View(element, callbacks);
})((window.WhyfuseGraph ??= {}));
