/* Turns a pane's pointer, wheel and key events into calls on the view. */
((G) => {
  "use strict";
  const DRAG_DISTANCE = 4;
  const WHEEL_LINE = 32;
  G.ZOOM_STEP = 1.4;

  function listenToPointers(view, pane) {
    const { canvas, camera } = pane;
    const pointers = new Map();
    let isDrag = false;
    const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });
    const itemOf = (event) => pane.itemAt(event.offsetX, event.offsetY);

    canvas.addEventListener("pointerdown", (event) => {
      if (event.button > 1) return;
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, pointOf(event));
      isDrag = pointers.size > 1;
    });
    canvas.addEventListener("pointermove", (event) => {
      const from = pointers.get(event.pointerId),
        to = pointOf(event);
      if (!from) return view.hover(pane, itemOf(event), to);
      isDrag ||= Math.hypot(to.x - from.x, to.y - from.y) > DRAG_DISTANCE;
      if (!isDrag) return;
      pointers.set(event.pointerId, to);
      camera.panBy((from.x - to.x) / pointers.size, (from.y - to.y) / pointers.size);
      const other = [...pointers.values()].find((point) => point !== to);
      if (other) {
        const span = (point) => Math.max(Math.hypot(point.x - other.x, point.y - other.y), 1);
        camera.zoomBy(span(to) / span(from), (to.x + other.x) / 2, (to.y + other.y) / 2);
      }
      view.moved(pane);
      canvas.style.cursor = "grabbing";
    });
    canvas.addEventListener("lostpointercapture", (event) => {
      pointers.delete(event.pointerId);
      if (isDrag) canvas.style.cursor = "grab";
    });
    canvas.addEventListener("pointerleave", () => view.hover(pane, null));
    // The second click of a double click must not pick whatever has glided under the pointer.
    canvas.addEventListener("click", (event) => {
      if (!isDrag && event.detail < 2) view.pick(pane, itemOf(event), event.shiftKey);
    });
    canvas.addEventListener("dblclick", (event) => view.open(pane, itemOf(event)));
  }

  /** The wheel scrolls, as on any tall page. With Ctrl or Cmd, which is also a pinch, it zooms. */
  function onWheel(view, pane, event) {
    event.preventDefault();
    const unit = [1, WHEEL_LINE, pane.camera.height][event.deltaMode];
    const dx = event.deltaX * unit,
      dy = event.deltaY * unit;
    if (event.ctrlKey || event.metaKey) {
      pane.camera.zoomBy(Math.exp(-G.clamp(dy, -25, 25) / 100), event.offsetX, event.offsetY);
    } else if (event.shiftKey && !dx) {
      pane.camera.panBy(dy, 0);
    } else {
      pane.camera.panBy(dx, dy);
    }
    view.moved(pane);
  }

  function onKey(view, pane, event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const [current] = pane.picked;
    if (key.startsWith("Arrow")) {
      const index = pane.step(current, key);
      if (index !== undefined) {
        pane.reveal({ kind: "node", index });
        view.moved(pane);
        view.pick(pane, { kind: "node", index });
      }
    } else if (key === "PageDown" || key === "PageUp") {
      pane.camera.panBy(0, (key === "PageUp" ? -0.8 : 0.8) * pane.camera.height);
      view.moved(pane);
    } else if (key === "+" || key === "=") view.zoom(G.ZOOM_STEP, pane);
    else if (key === "-") view.zoom(1 / G.ZOOM_STEP, pane);
    else if (key === "0") view.fit();
    else if (key === "Enter") view.open(pane, current);
    else if (key === "Escape") view.pick(pane, null);
    else return;
    event.preventDefault();
  }

  G.listen = (view, pane) => {
    listenToPointers(view, pane);
    pane.canvas.addEventListener("wheel", (event) => onWheel(view, pane, event), {
      passive: false,
    });
    pane.canvas.addEventListener("keydown", (event) => onKey(view, pane, event));
  };
})((window.WhyfuseGraph ??= {}));
