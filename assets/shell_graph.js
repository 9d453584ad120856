/* Graphs in the page (whyfuse_app/ui/graph.py). Whyfuse.graph(id) is the view in that host.
   The host also gets the events "whyfuse:select" and "whyfuse:open", whose detail is the target. */
((W) => {
  "use strict";
  const views = new Map();
  const spell = (target) =>
    target ? [target.pane, target.kind, target.id, target.second ?? []].flat().join(".") : null;
  let isShowing = false;

  function mount(host) {
    const tell = (name, detail) =>
      host.dispatchEvent(new CustomEvent(`whyfuse:${name}`, { detail, bubbles: true }));
    return WhyfuseGraph.mount(host, {
      onPaint: () => performance.mark("whyfuse:painted"),
      onOpen: (target) => tell("open", target),
      onSelect(target) {
        // When a new scene lacks the selection, the server says where it went.
        if (isShowing) return;
        tell("select", target);
        const key = host.dataset.select;
        if (key) W.set({ [key]: spell(target) }, { replace: true });
      },
    });
  }

  W.graph = (id) => {
    const host = document.getElementById(id);
    if (views.get(id)?.root.parentElement !== host) {
      views.get(id)?.destroy();
      views.set(id, mount(host));
    }
    return views.get(id);
  };

  W.shows.scene = (id, scene) => {
    isShowing = true;
    try {
      W.graph(id).show(scene);
    } finally {
      isShowing = false;
    }
  };

  W.shows.focus = (id, { selection, marks, colouring }) => {
    const view = W.graph(id);
    const isNew = spell(selection) !== spell(view.selection);
    view.select(selection);
    view.mark(marks);
    view.setColouring(colouring);
    if (selection && isNew && !isInView(view, selection)) view.reveal(selection);
  };

  function isInView(view, target) {
    const box = view.locate(target),
      frame = view.paneNamed(target.pane)?.element.getBoundingClientRect();
    if (!box || box.width < 80) return false;
    const { x, y, width, height } = box;
    return x >= frame.left && x + width <= frame.right && y >= frame.top && y + height <= frame.bottom;
  }

  document.addEventListener("whyfuse:leaving", () => {
    for (const view of views.values()) view.destroy();
    views.clear();
  });
})((window.Whyfuse ??= {}));
