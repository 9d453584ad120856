/* Charts (whyfuse_app/tabs/timings/charts.py). Plotly is fetched when the first one is shown.
   A bar's `customdata` is what a click on it selects. */
((W) => {
  "use strict";
  const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, typesetMath: false };
  const LAYOUT = {
    font: { family: "var(--font)", size: 12, color: "var(--muted)" },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hovermode: "closest",
    hoverlabel: {
      align: "left",
      bgcolor: "var(--surface)",
      bordercolor: "var(--border)",
      font: { family: "var(--font)", size: 12, color: "var(--text)" },
    },
  };
  const WORDS = new Set(["text", "hovertext", "ticktext"]);
  const figures = new Map(); // by the element that each is drawn in
  let loading;

  const plotly = () =>
    (loading ??= new Promise((onload) => {
      const onerror = () => {
        loading = null;
        W.notify("The charts could not be loaded; reload this page.", { tone: "alert" });
      };
      const script = document.createElement("script");
      document.head.append(Object.assign(script, { src: "plotly.min.js", onload, onerror }));
    }));

  /** A copy with CSS variables looked up. Words are left alone: they may come from a model. */
  function themed(value, style) {
    if (Array.isArray(value)) return value.map((each) => themed(each, style));
    if (value?.startsWith?.("var(")) return style.getPropertyValue(value.slice(4, -1)).trim();
    if (value?.constructor !== Object) return value;
    const entry = ([key, each]) => [key, WORDS.has(key) ? each : themed(each, style)];
    return Object.fromEntries(Object.entries(value).map(entry));
  }

  function outlineSelected({ customdata, marker }, style) {
    if (!customdata) return;
    const isChosen = customdata.map((target) => target === W.state.sel);
    marker.line.width = isChosen.map((chosen) => (chosen ? 2 : 1));
    isChosen.forEach((chosen, at) => chosen && (marker.line.color[at] = themed("var(--text)", style)));
  }

  async function draw(host) {
    await plotly();
    const figure = figures.get(host);
    if (!figure || !host.clientWidth) return;
    const style = getComputedStyle(host),
      isNew = !host.data;
    const { data, layout } = themed({ ...figure, layout: { ...LAYOUT, ...figure.layout } }, style);
    for (const trace of data) outlineSelected(trace, style);
    // While `uirevision` stays the same, so does the user's zoom.
    Plotly.react(host, data, { ...layout, width: host.clientWidth, uirevision: 1 }, CONFIG);
    if (!isNew) return;
    host.on("plotly_click", ({ points: [{ customdata }] }) => {
      if (customdata) W.set({ sel: customdata }, { replace: true });
    });
    host.on("plotly_hover", ({ points }) => host.classList.toggle("selects", !!points[0].customdata));
    host.on("plotly_unhover", () => host.classList.remove("selects"));
  }

  const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => draw(target)));

  function clear(host) {
    figures.delete(host);
    sizes.unobserve(host);
    window.Plotly?.purge(host);
  }

  W.shows.chart = (id, figure) => {
    const host = document.getElementById(id);
    clear(host);
    host.style.height = `${figure?.layout.height ?? 0}px`;
    if (!figure) return;
    figures.set(host, figure);
    sizes.observe(host); // which draws it
  };

  let selected;
  document.addEventListener("whyfuse:shown", () => {
    const shows = ({ data }) => data[0].customdata.some((x) => x === selected || x === W.state.sel);
    if (selected !== W.state.sel) figures.forEach((figure, host) => shows(figure) && draw(host));
    selected = W.state.sel;
  });
  document.addEventListener("whyfuse:leaving", () => [...figures.keys()].forEach(clear));
  new MutationObserver(() => [...figures.keys()].forEach(draw)).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
})((window.Whyfuse ??= {}));
