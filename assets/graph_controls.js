/* The HTML that floats over the canvases: zoom buttons and the tooltip. */
((G) => {
  "use strict";

  G.addZoomButtons = (view) => {
    const bar = G.element("div", "graph-zoom", view.root);
    for (const [textContent, ariaLabel, shortcut, onclick] of [
      ["−", "Zoom out", "Ctrl + scroll", () => view.zoom(1 / G.ZOOM_STEP)],
      ["+", "Zoom in", "Ctrl + scroll", () => view.zoom(G.ZOOM_STEP)],
      ["Fit", "Fit the whole graph", "0", () => view.fit()],
    ]) {
      const title = `${ariaLabel} (${shortcut})`;
      const button = G.element("button", "", bar);
      Object.assign(button, { type: "button", textContent, ariaLabel, title, onclick });
    }
  };

  G.Tooltip = class {
    constructor(parent) {
      this.element = G.element("div", "graph-tooltip", parent);
      this.hide();
    }

    /** Shows lines of plain text beside a point of the parent, and inside it. */
    show([heading, ...lines], x, y) {
      const { element } = this;
      element.replaceChildren();
      G.element("strong", "", element).textContent = heading;
      element.append(lines.join("\n"));
      element.hidden = false;
      const { clientWidth, clientHeight } = element.parentElement;
      const fitsBelow = y + 24 + element.offsetHeight < clientHeight;
      element.style.left = `${Math.min(x + 14, clientWidth - element.offsetWidth - 6)}px`;
      element.style.top = `${fitsBelow ? y + 18 : Math.max(y - 10 - element.offsetHeight, 0)}px`;
    }

    hide() {
      this.element.hidden = true;
    }
  };
})((window.WhyfuseGraph ??= {}));
