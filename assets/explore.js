/* The Explore tab: opening what is selected, and keys that belong to the graph. */
((W) => {
  "use strict";
  const GRAPH = "explore-graph";
  let selected;

  // The answer about a new selection is at the top of the right column, so go there.
  document.addEventListener("whyfuse:shown", () => {
    const { sel } = W.state;
    if (sel && sel !== selected) document.getElementById("inspector")?.parentElement.scrollTo(0, 0);
    selected = sel;
  });

  document.addEventListener("whyfuse:open", ({ target }) => {
    if (target.id === GRAPH) W.act("open", { pushes: true });
  });

  // The graph's keys work without a click on it first.
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!document.getElementById(GRAPH) || !W.isShortcut(event) || target.matches("canvas")) return;
    const isFree = target === document.body || (key !== "Enter" && target.closest(".middle"));
    if (!/^[-+=0]$/.test(key) && !(isFree && /^(Arrow|Enter|Escape)/.test(key))) return;
    const view = W.graph(GRAPH);
    const { canvas } = view.paneNamed(view.selection?.pane) ?? {};
    canvas?.focus();
    canvas?.dispatchEvent(new KeyboardEvent("keydown", { key }));
    event.preventDefault();
  });
})((window.Whyfuse ??= {}));
