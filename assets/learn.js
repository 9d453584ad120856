/* The Learn tab's picture (whyfuse_app/tabs/learn/screen.py) and the clicks on it. */
((W, L) => {
  "use strict";
  const MOST_FITTED = 800; // the height of a drawing that can still be read whole
  const LEAST_SHOWN = 440; // of a drawing's height, however small the drawing
  const SMALLEST_SCALE = 0.1,
    MARGIN = 40,
    ROOM_FOR_ARCS = 130;
  let shown = null;
  let subjects = 0;

  /** A small graph fills its host, so that it can be read from the back of a room. */
  function fit(view) {
    const { panes } = shown.scene;
    if (!panes.length || !view.isOnScreen()) return;
    if (shown.run && panes[0].height > MOST_FITTED) return;
    const hasArcs = shown.cycle.length || /stepper|sandbox/.test(shown.mode);
    const scales = view.panes.flatMap(({ camera, drawing }) => [
      (camera.width - MARGIN) / (drawing.width + (hasArcs ? ROOM_FOR_ARCS : 0)),
      (camera.height - MARGIN) / drawing.height,
      Math.max(camera.height / LEAST_SHOWN, 1),
    ]);
    view.fit();
    for (const pane of view.panes) pane.showWhole(Math.max(Math.min(...scales), SMALLEST_SCALE));
  }

  function act(changes) {
    const differs = ([key, value]) => (W.state[key] ?? "") !== (value ?? "");
    const isEdit = "sketch" in changes || "try.groups" in changes;
    if (Object.entries(changes).some(differs)) W.set(changes, { replace: !isEdit });
  }

  function prepare(host, view) {
    L.addOverlay(view);
    const observer = new ResizeObserver(() => fit(view));
    observer.observe(host);
    document.addEventListener("whyfuse:leaving", () => observer.disconnect(), { once: true });

    // The arrow keys select too, but only a click or Enter acts.
    let picked;
    host.addEventListener("pointerdown", () => (picked = undefined));
    host.addEventListener("whyfuse:select", ({ detail }) => (picked = detail));
    const actOn = (target) => {
      const isNode = target?.kind === "node" && target.pane === shown.scene.panes.at(-1).name;
      view.select({ id: shown.current });
      act((isNode && shown.clicks[target.id]) || shown.cleared);
    };
    host.addEventListener("click", ({ target }) => {
      if (target.matches("canvas") && picked !== undefined) actOn(picked);
    });
    host.addEventListener("whyfuse:open", ({ detail }) => actOn(detail));
  }

  W.shows.learn = (id, picture) => {
    shown = picture;
    const host = document.getElementById(id);
    document.getElementById("learn").dataset.mode = picture.mode;
    L.stepper.close();
    if (!picture.scene.panes.length) return;
    const view = W.graph(id);
    if (!view.overlay) prepare(host, view);
    view.show({ ...picture.scene, subject: ++subjects });
    fit(view);
    const { current, marks, arcs, cycle, subgraphs } = picture;
    view.select({ id: current });
    view.mark({ nodes: marks.nodes, edges: [...marks.edges, ...cycle] });
    const tagOf = (id, pane) => {
      const number = subgraphs[pane]?.[id];
      return number && { text: `subgraph ${number}`, group: number };
    };
    view.overlay = { tagOf, arcs: [...arcs, ...L.arcsOf(cycle)] };
    if (picture.run) L.stepper.open(view, picture.run);
  };

  async function openInExplore(changes) {
    const response = await fetch(`learn/sketch.onnx${location.search}`).catch(() => null);
    if (!response?.ok) return W.notify("This graph could not be fetched.", { tone: "alert" });
    const name = `${W.state.learn ?? "lesson"}.onnx`;
    const model = await W.upload([new File([await response.blob()], name)]);
    if (model) W.set({ ...changes, model });
  }

  async function copyLink() {
    // The model in the picker may be a file that only this server has.
    const kept = Object.entries(W.state).filter(([key]) =>
      /^(v|tab|learn|sketch|try\..*)$/.test(key),
    );
    const link = new URL(`?${new URLSearchParams(kept)}`, location).href;
    const readable = link.replaceAll("%3A", ":").replaceAll("%2C", ",");
    try {
      await navigator.clipboard.writeText(readable);
      W.notify("The link to this sandbox is copied.");
    } catch {
      W.notify(`The link to this sandbox is ${readable}`);
    }
  }

  document.addEventListener("click", ({ target }) => {
    const explore = target.closest("[data-explore]")?.dataset.explore;
    if (explore) openInExplore(JSON.parse(explore));
    if (target.closest("#learn-link")) copyLink();
  });
})((window.Whyfuse ??= {}), (window.WhyfuseLearn ??= {}));
