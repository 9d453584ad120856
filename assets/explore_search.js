/* The search box in the top bar. whyfuse_app/tabs/explore/search.py finds the matches. */
((W) => {
  "use strict";
  const HINT =
    "Search by a part of a layer's name, an op, a tensor, a backend or a reason. " +
    "Words narrow it: op:conv backend:cpuref, or reason:fan-out.";
  const add = (tag, className, parent, properties = {}) =>
    Object.assign(WhyfuseGraph.element(tag, className, parent), properties);
  let input, tally, list, steps;

  const goTo = (hit) => W.set({ q: input.value, hit: String(hit), go: "1" }, { replace: true });

  function step(by) {
    if (input.value) goTo(W.state.hit ? Number(W.state.hit) + by : Math.min(by, 0));
  }

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  }

  function toGraph() {
    const view = W.graph("explore-graph");
    view.paneNamed(view.selection?.pane)?.canvas.focus();
  }

  function onKey(event) {
    const { key, shiftKey } = event;
    if (key === "ArrowDown" || key === "ArrowUp") {
      setOpen(true);
      step(key === "ArrowDown" ? 1 : -1);
    } else if (key === "Enter") {
      // The first Enter takes the match that the arrow keys led to, and further ones move on.
      if (list.hidden || !W.state.hit) step(shiftKey ? -1 : 1);
      setOpen(false);
    } else if (key === "Escape") toGraph();
    else return;
    event.preventDefault();
  }

  function build(host) {
    input = add("input", "", host, {
      id: "search-input",
      type: "search",
      role: "combobox",
      placeholder: "Find a layer, op or tensor",
      ariaLabel: "Find a layer, op, tensor, backend or reason",
      ariaKeyShortcuts: "/",
      autocomplete: "off",
      spellcheck: false,
      oninput() {
        setOpen(true);
        W.set({ q: input.value, hit: null }, { replace: true });
      },
      onfocus: () => setOpen(true),
      onblur: () => setOpen(false),
      onkeydown: onKey,
    });
    input.setAttribute("aria-controls", "matches");
    tally = add("span", "tally", host, { id: "search-tally", role: "status" });
    steps = [
      ["previous", "‹", "p", -1],
      ["next", "›", "n", 1],
    ].map(([name, textContent, ariaKeyShortcuts, by]) => {
      const title = `The ${name} match (${ariaKeyShortcuts})`;
      const properties = { id: `match-${name}`, ariaLabel: title, onclick: () => step(by) };
      return add("button", "remove", host, { ...properties, textContent, title, ariaKeyShortcuts });
    });
    add("kbd", "", host, { textContent: "/", ariaHidden: "true" });
    list = add("div", "menu", host, { id: "matches", role: "listbox", ariaLabel: "Matches" });
    list.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus first
    setOpen(false);
  }

  W.shows.matches = (id, { query, total, place, first, rows }) => {
    if (!input) build(document.getElementById(id));
    if (document.activeElement !== input) input.value = query;
    const many = total.toLocaleString("en");
    tally.textContent = !query ? "" : place === null ? many : `${place + 1} of ${many}`;
    for (const button of steps) button.disabled = !total;
    list.replaceChildren();
    input.setAttribute("aria-activedescendant", place === null ? "" : `match-${place}`);
    rows.forEach(({ name, about, colour }, i) => {
      const row = add("div", "match", list, {
        id: `match-${first + i}`,
        role: "option",
        ariaSelected: String(first + i === place),
        onclick() {
          goTo(first + i);
          toGraph();
        },
      });
      add("span", "swatch", row).style.background = colour;
      add("b", "", row, { textContent: name });
      add("small", "", row, { textContent: about });
    });
    const rest = total - first - rows.length;
    const more = rest > 0 && `${rest.toLocaleString("en")} more; the arrow keys go through them.`;
    const foot = total ? more : `${query.trim() ? "Nothing matches. " : ""}${HINT}`;
    if (foot) add("p", "note", list, { textContent: foot });
  };

  // Other tabs have no search, and may use its keys.
  document.addEventListener("whyfuse:leaving", () => steps?.forEach((x) => (x.disabled = true)));

  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || !W.isShortcut(event) || !input?.checkVisibility()) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
})((window.Whyfuse ??= {}));
