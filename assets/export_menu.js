/* What the Export menu's entries do (whyfuse_app/export/). */
((W) => {
  "use strict";
  const NOTICE_MS = 4000;
  const hostOnShow = () => document.querySelector(".graph-host:has(.graph-pane)");

  async function copyLink() {
    try {
      await navigator.clipboard.writeText(location.href);
    } catch {
      return "The browser keeps its clipboard from this page; copy the link from the address bar.";
    }
    const copied = "Link copied. It works while this server runs; the report works anywhere.";
    const isStillShown = () => document.getElementById("notice").textContent.startsWith(copied);
    setTimeout(() => isStillShown() && W.notify(null), NOTICE_MS);
    return copied;
  }

  async function picture(extent, format) {
    const host = hostOnShow();
    const swatches = host.parentElement.querySelectorAll(".legend > *");
    const legend = Array.from(swatches, (row) => {
      const swatch = row.querySelector(".swatch");
      return { label: row.textContent, colour: swatch && getComputedStyle(swatch).backgroundColor };
    });
    await new Promise((done) => setTimeout(done, 30)); // for the notice to show
    const how = { isWhole: extent === "whole", legend };
    const { blob, shrunkTo } = await WhyfuseExport[format](W.graph(host.id), how);
    const model = document.getElementById("picker-title").textContent.replace(/\.onnx$/, "");
    W.save(blob, `${model}${how.isWhole ? "" : ".view"}.${format}`);
    if (!shrunkTo) return null;
    const share = Number((100 * shrunkTo).toPrecision(2));
    return `The graph is too large for a PNG, so all of it was drawn at ${share}% of its size. SVG keeps every detail.`;
  }

  async function download(kind) {
    const panes = document.getElementById("explore-graph") ? W.graph("explore-graph").panes : [];
    const places = Object.fromEntries(panes.map((pane) => [pane.drawing.name, pane.place()]));
    const isComparison = W.state.tab === "compare" && ["html", "json"].includes(kind);
    await W.download(`${isComparison ? "comparison" : "export"}/${kind}`, { places });
    return null;
  }

  /** Resolves to a sentence for the user, or to null. */
  function run(kind) {
    if (kind === "link") return copyLink();
    W.notify("Exporting…");
    return kind.includes("-") ? picture(...kind.split("-")) : download(kind);
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest("#export")) {
      for (const button of document.querySelectorAll(".export-pictures button"))
        button.disabled = !hostOnShow();
      document.getElementById("export-subgraph").disabled = !W.state.sel;
    }
    const kind = target.closest("[data-export]")?.dataset.export;
    if (!kind) return;
    document.getElementById("export").focus();
    run(kind).then(W.notify, (error) => W.notify(error.message, { tone: "alert" }));
  });
})((window.Whyfuse ??= {}));
