/* The side panel of an HTML report, from the sections that whyfuse/view/report.py packs. */
((R) => {
  "use strict";
  const MOST_IN_SENTENCE = 36; // characters of a name

  /** Strings among the children become text, never markup. */
  R.make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.flat().filter(Boolean));
    return element;
  };
  const { make } = R;

  R.Panel = class {
    /** `onLink(target)` follows a name; `onToggle()` tells that `marks()` has changed. */
    constructor(sections, onLink, onToggle) {
      Object.assign(this, { onLink, onToggle, scope: "" });
      this.marksOf = new WeakMap();
      this.details = make("div", { id: "inspector" });
      this.general = make("div", { id: "findings" }, this.sections(sections));
      this.element = make("aside", { className: "right" }, this.details, this.general);
      this.element.ariaLabel = "Inspector";
    }

    /** The sections about the selection, or none. */
    show(sections) {
      this.scope = sections?.[0]?.heading.replace(/[^/]*$/, "") ?? "";
      const hint = make(
        "div",
        { className: "empty" },
        make("h3", {}, "Click a layer or a subgraph"),
        make("p", {}, "See why it is there and what it became."),
      );
      const shown = sections ? this.sections(sections) : [this.section("Inspector", hint)];
      this.details.replaceChildren(...shown);
      this.scope = "";
      this.element.scrollTo(0, 0);
    }

    /** What the entries on show point at: those about the selection, or else the others. */
    marks(hasSelection) {
      const part = hasSelection ? this.details : this.general;
      const all = Array.from(part.querySelectorAll(".card, .disclosed"))
        .map((element) => this.marksOf.get(element))
        .filter(Boolean);
      const same = all.filter(({ pane }) => pane === all[0].pane);
      const joined = (key) => same.flatMap((marks) => marks[key] ?? []);
      return all.length ? { ...all[0], nodes: joined("nodes"), edges: joined("edges") } : null;
    }

    section(title, ...children) {
      return make("section", { className: "section" }, make("h2", {}, title), ...children);
    }

    sections(sections) {
      return sections.map(({ title, heading, note, entries }) =>
        this.section(
          title,
          heading && make("h3", { className: "subject" }, heading),
          note && make("p", { className: "note" }, this.words(note)),
          entries.map((entry) => (entry.aside === null ? this.card(entry) : this.row(entry))),
        ),
      );
    }

    card(entry) {
      const card = this.body(entry, `card card-${entry.tone}`);
      card.prepend(make("h3", {}, this.words(entry.title)));
      return card;
    }

    row(entry) {
      const dot = entry.tone !== "plain" && make("span", { className: `mark ${entry.tone}` });
      const button = make(
        "button",
        { ariaExpanded: "false" },
        make("span", {}, dot, this.words(entry.title, false)),
        make("span", { className: "aside" }, entry.aside),
      );
      const body = this.body(entry, "disclosed");
      button.onclick = () => {
        if (body.isConnected) body.remove();
        else button.after(body);
        button.ariaExpanded = String(body.isConnected);
        this.onToggle();
      };
      return make("div", { className: "disclosure" }, button);
    }

    body({ lines = [], checks = [], advice = [], marks }, className) {
      const check = ([claim, holds]) => {
        const item = make("li", {}, this.words(claim));
        item.dataset.passed = holds;
        return item;
      };
      const body = make(
        "div",
        { className },
        lines.map((line) => make("p", {}, this.words(line))),
        checks.length && make("ul", { className: "checks" }, checks.map(check)),
        advice.map((line) =>
          make("p", { className: "advice" }, make("b", {}, "Fix: "), this.words(line)),
        ),
      );
      this.marksOf.set(body, marks);
      return body;
    }

    words(pieces, hasLinks = true) {
      return pieces.map((piece) => {
        if (typeof piece === "string") return piece;
        const [name, target] = piece;
        const isWithin = this.scope.length > 1 && name.startsWith(this.scope);
        let shown = isWithin ? `…/${name.slice(this.scope.length)}` : name;
        if (shown.length > MOST_IN_SENTENCE)
          shown = `${shown.slice(0, MOST_IN_SENTENCE / 2 - 1)}…${shown.slice(-MOST_IN_SENTENCE / 2)}`;
        const chip = { className: "chip", title: shown === name ? "" : name };
        if (!target || !hasLinks) return make("code", chip, shown);
        return make("button", { ...chip, onclick: () => this.onLink(target) }, shown);
      });
    }
  };
})((window.WhyfuseReport ??= {}));
