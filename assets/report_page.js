/* An HTML report: unpacks what whyfuse/view/report.py put in the file, and shows it.
   There a target is [pane, kind, id]. WhyfuseReport.page.view is the renderer. */
((R) => {
  "use strict";
  const MOST_IN_LEGEND = 6;
  const make = (...parts) => R.make(...parts);
  const asTarget = ([pane, kind, id]) => ({ pane, kind, id });

  async function unpack() {
    const text = atob(document.getElementById("report").textContent);
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }

  /** A button for each choice, unless there is only one. `press(name)` shows which is chosen. */
  function segmented(key, ariaLabel, choices, onChoose) {
    const button = ([name, title]) =>
      make("button", { id: `${key}-${name}`, onclick: () => onChoose(name) }, title);
    const buttons = choices.map(button);
    const element = make("div", { className: "segmented", role: "group", ariaLabel }, buttons);
    const press = (name) =>
      buttons.forEach((each, i) => (each.ariaPressed = String(choices[i][0] === name)));
    return { element: choices.length > 1 && element, press };
  }

  function themeButton() {
    const { dataset } = document.documentElement;
    const button = make("button", { id: "theme", className: "button" });
    const set = (isDark) => {
      dataset.theme = isDark ? "dark" : "light";
      button.textContent = isDark ? "Light" : "Dark";
    };
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.onchange = () => set(system.matches);
    button.onclick = () => set(dataset.theme !== "dark");
    set(system.matches);
    return button;
  }

  class Page {
    positions = [];

    constructor(data) {
      this.data = data;
      const { views, colourings, opening } = data;
      const go = (target) => this.goTo(asTarget(target));
      this.panel = new R.Panel(data.sections, go, () => this.mark());
      const titles = views.map(({ name, title }) => [name, title]);
      this.views = segmented("view", "View", titles, (name) => this.showView(name));
      this.colours = segmented("colour", "Colour by", Object.entries(colourings), (name) =>
        this.colourBy(name),
      );
      this.legend = make("div", { className: "legend" });
      const host = make("div", { className: "graph-host" });
      document.body.append(this.frame(host, go));

      this.view = WhyfuseGraph.mount(host, {
        onSelect: () => this.inspect(),
        onOpen: ({ pane, kind, id }) => {
          const inside = data.opens[[pane, kind, id]];
          if (inside) go(inside);
        },
        onPaint: () => performance.mark("whyfuse:painted"),
      });
      this.colouring = colourings[opening.colouring] ? opening.colouring : Object.keys(colourings)[0];
      this.showView(opening.view);
      const isPlaced = this.view.panes
        .map((pane) => [pane, opening.places[pane.drawing.name]])
        .filter(([pane, place]) => place && pane.returnTo(place)).length;
      this.view.hasMoved = Boolean(isPlaced);
      if (opening.selection) this.goTo(asTarget(opening.selection), !isPlaced);
    }

    frame(host, go) {
      const { title, about, counts, strip } = this.data;
      const count = ([figure, label, isAlert]) =>
        make("span", {}, make("b", { className: isAlert ? "alert" : "" }, figure), ` ${label}`);
      const top = make(
        "header",
        { className: "top" },
        make("h1", {}, "whyfuse"),
        make("b", { title }, title),
        make("p", { className: "note", title: about }, about),
        this.searchBox(),
        themeButton(),
      );
      const headline = make(
        "div",
        { className: "headline" },
        make("div", { className: "counts" }, counts.map(count)),
        this.colours.element,
        this.views.element,
      );
      const stage = make("div", { className: "stage" }, host, this.legend);
      const middle = [headline, stage, strip && this.strip(strip, go)];
      const columns = [make("main", { className: "middle" }, middle), this.panel.element];
      return make("div", { className: "report" }, top, make("div", { className: "columns" }, columns));
    }

    strip({ figure, about, bars, footnote }, go) {
      const total = bars.reduce((sum, { size }) => sum + size, 0) || 1;
      const bar = ({ label, figure, size, tooltip, colour, target }) => {
        const words = [make("span", {}, label), make("b", {}, figure)];
        const element = make(target ? "button" : "div", { title: tooltip }, words);
        if (target) element.onclick = () => go(target);
        element.style.flexGrow = (1000 * size) / total;
        for (const part of colour === null ? [] : ["", "-fill", "-ink"])
          element.style.setProperty(`--bar${part}`, `var(--graph-${colour}${part})`);
        return element;
      };
      return make(
        "div",
        { id: "run-strip" },
        make("div", { className: "run-line" }, make("p", {}, make("b", {}, figure), ` ${about}`)),
        make("div", { className: "run-bars" }, bars.map(bar)),
        footnote && make("small", {}, footnote),
      );
    }

    /** Enter goes to the next target whose heading or note has the text; with Shift, back. */
    searchBox() {
      const input = make("input", { id: "find", type: "search", placeholder: "Find a layer or op" });
      const tally = make("small", { role: "status" });
      let matches = [],
        place = 0;
      const step = (by) => {
        place = (place + by + matches.length) % matches.length || 0;
        tally.textContent = matches.length ? `${place + 1} of ${matches.length}` : "No match";
        if (!input.value) tally.textContent = "";
        else if (matches.length) this.goTo(matches[place]);
      };
      input.ariaLabel = input.placeholder;
      input.oninput = () => {
        matches = this.matches(input.value.trim().toLowerCase());
        place = 0;
        step(0);
      };
      input.addEventListener("keydown", ({ key, shiftKey }) => {
        if (key === "Enter") step(shiftKey ? -1 : 1);
      });
      addEventListener("keydown", (event) => {
        if (event.key !== "/" || event.target === input) return;
        event.preventDefault();
        input.select();
      });
      return make("label", { className: "report-find" }, input, tally);
    }

    /** Those of the first pane that has any, since another would only repeat them. */
    matches(text) {
      const found = Object.entries(this.data.details)
        .filter(([key, [first]]) => first && !this.data.opens[key])
        .filter(([, [{ heading, note }]]) => `${heading} ${note ?? ""}`.toLowerCase().includes(text))
        .map(([key, [{ heading }]]) => {
          const [pane, kind, id] = key.split(",");
          return { pane, kind, id: Number(id), isExact: heading.toLowerCase() === text };
        })
        .sort((a, b) => b.isExact - a.isExact);
      return found.filter(({ pane }) => pane === found[0].pane);
    }

    showView(name) {
      const { views, panes } = this.data;
      this.shown = views.find((view) => view.name === name) ?? views[0];
      const { scene } = this.shown;
      this.views.press(this.shown.name);
      const shown = scene.panes.map(([i, title]) => ({ ...panes[i], title }));
      this.view.show({ ...scene, panes: shown });
      this.colourBy(this.colouring);
      this.inspect();
    }

    colourBy(name) {
      this.colouring = name;
      this.colours.press(name);
      this.view.setColouring(name);
      const entries = this.shown.legends[name] ?? [];
      const rows = entries.slice(0, MOST_IN_LEGEND).map(([label, colour]) => {
        const swatch = make("span", { className: "swatch" });
        swatch.style.background = `var(--graph-${colour})`;
        return make("span", {}, swatch, label);
      });
      const rest = entries.length - rows.length;
      this.legend.replaceChildren(...rows, ...(rest ? [make("span", {}, `and ${rest} more`)] : []));
    }

    has({ scene }, { pane, kind, id }) {
      const { panes } = this.data;
      const [i] = scene.panes.find(([i]) => panes[i].name === pane) ?? [];
      if (i === undefined) return false;
      this.positions[i] ??= new WhyfuseGraph.Drawing(panes[i], scene.colourings).position;
      return this.positions[i][kind].has(id);
    }

    /** Selects a target, in the first view that has it if this one has not. */
    goTo(target, reveals = true) {
      if (!this.view.resolve(target).pane) {
        const view = this.data.views.find((each) => this.has(each, target));
        if (view) this.showView(view.name);
      }
      this.view.select(target);
      if (reveals) this.view.reveal(target);
      this.inspect();
    }

    inspect() {
      const { pane, kind, id } = this.view.selection ?? {};
      this.panel.show(this.data.details[[pane, kind, id]]);
      this.mark();
    }

    mark() {
      this.view.mark(this.panel.marks(Boolean(this.view.selection)));
    }
  }

  R.start = async () => (R.page = new Page(await unpack()));
})((window.WhyfuseReport ??= {}));
