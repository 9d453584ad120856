/* The list of backends: switching them, and reordering by drag or by arrow keys. */
((W) => {
  "use strict";
  const rows = () => [...document.querySelectorAll("[data-backend]")];
  const refOf = (entry) => entry.replace(/^-/, "");

  /** The entries as state.py spells them. The URL's come first, as the list may lag behind it. */
  W.backends = () => {
    const named = W.state.backends?.split(",");
    const drawn = rows().map(({ dataset: { backend }, lastChild }) =>
      !named && lastChild.ariaChecked === "true" ? backend : `-${backend}`,
    );
    if (!named) return drawn;
    return [...drawn.filter((entry) => !named.map(refOf).includes(refOf(entry))), ...named];
  };

  function move(row, by) {
    const entries = W.backends();
    const from = entries.map(refOf).indexOf(row.dataset.backend);
    if (!by || !entries[from + by]) return false;
    entries.splice(from + by, 0, ...entries.splice(from, 1));
    W.set({ backends: entries.join(",") });
    return true;
  }

  document.addEventListener("click", ({ target }) => {
    const control = target.closest("[data-backend-switch]");
    if (!control) return;
    const ref = control.parentElement.dataset.backend;
    const flip = (entry) => (entry === ref ? `-${ref}` : entry === `-${ref}` ? ref : entry);
    control.toggleAttribute("data-pending");
    W.set({ backends: W.backends().map(flip).join(",") });
  });

  document.addEventListener("keydown", (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by || !event.target.matches(".grip")) return;
    event.preventDefault();
    move(event.target.parentElement, by);
  });

  function clearShifts() {
    for (const row of rows()) row.style.translate = "";
  }

  document.addEventListener("pointerdown", ({ target: grip, clientY: start, pointerId }) => {
    if (!grip.matches(".grip")) return;
    const all = rows(),
      row = grip.parentElement;
    const from = all.indexOf(row),
      step = row.offsetHeight;
    let by = 0;
    grip.setPointerCapture(pointerId);
    row.dataset.dragged = "";
    grip.onpointermove = ({ clientY }) => {
      const shift = WhyfuseGraph.clamp(clientY - start, -from * step, (all.length - 1 - from) * step);
      by = Math.round(shift / step);
      all.forEach((other, at) => {
        const isPassed = (at - from) * by > 0 && Math.abs(at - from) <= Math.abs(by);
        other.style.translate = `0 ${other === row ? shift : isPassed * -Math.sign(by) * step}px`;
      });
    };
    grip.onlostpointercapture = () => {
      grip.onpointermove = grip.onlostpointercapture = null;
      delete row.dataset.dragged;
      clearShifts();
      move(row, by);
    };
  });
})((window.Whyfuse ??= {}));
