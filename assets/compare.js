/* The Compare tab: its graph, which may have nothing to show yet, its file, and its keys. */
((W) => {
  "use strict";
  W.shows.compareScene = (id, scene) => scene && W.shows.scene(id, scene);
  W.shows.compareFocus = (id, focus) => focus && W.shows.focus(id, focus);

  document.addEventListener("click", async ({ target }) => {
    if (!target.closest("[data-pick-other]")) return;
    const other = await W.upload(await W.pickFiles());
    if (other) W.set({ with: "file", other, swap: null, at: null, among: null });
  });

  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    const step = { n: "compare-next", p: "compare-previous" }[key];
    if (step && !(ctrlKey || metaKey || altKey) && !target.closest("input, textarea"))
      document.getElementById(step)?.click();
  });

  let at;
  document.addEventListener("whyfuse:shown", () => {
    if (W.state.at !== at) document.getElementById("compare-inspector")?.parentElement.scrollTo(0, 0);
    at = W.state.at;
  });
})((window.Whyfuse ??= {}));
