/* Plays a selector's steps (whyfuse_app/learn/recording.py). Position 0 is before the first step,
   and the last position after all of them. Each is marked "whyfuse:step" once it is painted. */
((W, L) => {
  "use strict";
  const G = window.WhyfuseGraph;
  const SPEEDS = { "1×": 1400, "3×": 450, "20×": 70 }; // milliseconds for each step
  const MOST_GROUPS = 6,
    MOST_NAMES = 6,
    CYCLE_MARGIN = 80,
    SAVE_MS = 300;
  const add = (tag, className, parent, properties) =>
    Object.assign(G.element(tag, className, parent), properties);
  const icon = (path) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${path}"/></svg>`;
  const PLAY = icon("M4 2l10 6-10 6z"),
    PAUSE = icon("M3 2h3.5v12H3zM9.5 2H13v12H9.5z");
  let player = null;
  let speed = "1×";
  let tabbedTo = null;

  class Player {
    position = 0;

    constructor(view, run) {
      Object.assign(this, { view, run, last: run.steps.length + 1 });
      this.labels = new Int32Array(run.names.length);
      this.reachedAt = new Int32Array(run.names.length).fill(this.last);
      run.steps.forEach(
        ({ node }, i) => (this.reachedAt[node] = Math.min(this.reachedAt[node], i + 1)),
      );
      this.buildTransport(document.getElementById("learn-transport"));
      this.buildNotes(document.getElementById("learn-now"));
    }

    buildTransport(bar) {
      bar.replaceChildren();
      const button = (id, ariaLabel, key, innerHTML, onclick) =>
        add("button", "button", bar, {
          id,
          ariaLabel,
          title: `${ariaLabel} (${key})`,
          innerHTML,
          onclick,
        });
      button("step-first", "To the start", "Home", icon("M3 3h2v10H3zM13 3v10L6 8z"), () =>
        this.jump(0),
      );
      button("step-back", "Step back", "←", icon("M10 2.5L11.5 4l-4 4 4 4-1.5 1.5L4.5 8z"), () =>
        this.jump(this.position - 1),
      );
      this.playButton = button("step-play", "Play", "Space", PLAY, () => this.togglePlay());
      this.playButton.classList.add("primary");
      button("step-next", "Step forward", "→", icon("M6 2.5L4.5 4l4 4-4 4L6 13.5 11.5 8z"), () =>
        this.jump(this.position + 1),
      );
      button("step-last", "To the end", "End", icon("M11 3h2v10h-2zM3 3v10l7-5z"), () =>
        this.jump(this.last),
      );
      this.slider = add("input", "", bar, {
        id: "step-slider",
        type: "range",
        max: this.last,
        ariaLabel: "Step",
      });
      this.slider.oninput = () => this.jump(this.slider.valueAsNumber);
      this.counter = add("span", "note", bar, { id: "step-count" });
      const speeds = Object.keys(SPEEDS);
      const faster = button("step-speed", "Speed of play", "click to change", speed, () => {
        faster.textContent = speed = speeds[(speeds.indexOf(speed) + 1) % speeds.length];
      });
    }

    buildNotes(column) {
      column.replaceChildren();
      const code = add("ol", "learn-code", column);
      this.lines = this.run.code.map((textContent) => add("li", "", code, { textContent }));
      this.sentence = add("p", "card", column, { id: "step-why", role: "status" });
      this.groups = add("ul", "learn-groups", column, { id: "step-groups" });
    }

    jump(position) {
      this.pause();
      this.goTo(position);
      this.saveTimer = setTimeout(() => this.save(), SAVE_MS);
    }

    save() {
      W.set({ step: this.position ? String(this.position) : null }, { replace: true });
    }

    togglePlay() {
      if (this.playTimer) return this.jump(this.position);
      this.pause();
      if (this.position === this.last) this.goTo(0);
      Object.assign(this.playButton, { innerHTML: PAUSE, ariaLabel: "Pause" });
      const advance = () => {
        if (this.position + 1 === this.last) return this.jump(this.last);
        this.goTo(this.position + 1);
        this.playTimer = setTimeout(advance, SPEEDS[speed]);
      };
      advance();
    }

    pause() {
      clearTimeout(this.playTimer);
      clearTimeout(this.saveTimer);
      this.playTimer = null;
      if (this.playButton.ariaLabel !== "Play")
        Object.assign(this.playButton, { innerHTML: PLAY, ariaLabel: "Play" });
    }

    goTo(wanted) {
      const { run, labels } = this;
      const position = G.clamp(wanted, 0, this.last);
      if (position < this.position) labels.fill((this.position = 0));
      for (; this.position < position; this.position++)
        for (const [node, label] of run.steps[this.position]?.labels ?? run.lastLabels)
          labels[node] = label;
      const step = run.steps[position - 1];
      this.slider.value = position;
      this.counter.textContent = `${position.toLocaleString("en")} / ${this.last.toLocaleString("en")}`;
      this.showGraph(step);
      this.showWords(step);
      this.showGroups();
    }

    showGraph(step) {
      const { view, run, labels, position } = this;
      const cycle = step?.cycle ?? [];
      view.overlay = {
        current: step?.node,
        edge: step && [step.source, step.node],
        arcs: L.arcsOf(cycle),
        isDim: (node) => position > 0 && this.reachedAt[node] > position,
        tagOf(node) {
          const label = labels[node];
          const text = label > 0 ? `${run.label} ${label}` : `other ${-label}`;
          return label ? { text, group: run.selected[node] && label } : null;
        },
        onPaint() {
          this.onPaint = null;
          performance.mark("whyfuse:step");
        },
      };
      view.mark({ edges: cycle });
      if (step) this.follow(step.node, cycle);
    }

    /** Keeps the step in view. A cycle is shown whole, even if that takes zooming out for it. */
    follow(node, cycle) {
      const [{ camera, drawing }] = this.view.panes;
      if (this.scaleBeforeCycle) camera.jump({ scale: this.scaleBeforeCycle });
      this.scaleBeforeCycle = null;
      this.view.reveal({ id: node });
      if (!cycle.length) return;
      const { x, y, w, h } = drawing.bounds(drawing.find([node, ...cycle.flat()]), CYCLE_MARGIN);
      const seen = camera.visible();
      const inner = G.grown({ x, y, w, h }, -CYCLE_MARGIN / 2);
      if (G.holds(seen, inner.x, inner.y) && G.holds(seen, inner.x + inner.w, inner.y + inner.h))
        return;
      const scale = Math.min(camera.scale, camera.width / w, camera.height / h);
      this.scaleBeforeCycle = camera.scale;
      camera.jump({ x: x + w / 2, y: y + h / 2, scale });
    }

    showWords(step) {
      const { run, sentence } = this;
      const opening = `Only the layers on ${run.backend} will be put in subgraphs. Press Play, or step with the arrow keys.`;
      const [line, template] = step ? run.says[step.says] : [0, "{text}"];
      this.lines.forEach((element, i) => (element.ariaCurrent = i + 1 === line ? "step" : null));
      const name = (node) => run.names[node] ?? node;
      const words = {
        text: this.position ? run.ending : opening,
        backend: run.backend,
        id: this.labels[step?.node],
        from: step?.from,
      };
      sentence.replaceChildren();
      template.split(/[{}]/).forEach((piece, i) => {
        if (i % 2 === 0) sentence.append(piece);
        else if (piece in words) sentence.append(words[piece]);
        else add("code", "chip", sentence, { textContent: name(step[piece]) });
      });
      if (step?.cycle?.flat().includes(null))
        sentence.append(" Part of it lies outside the picture.");
      sentence.classList.toggle("card-alert", Boolean(step?.cycle));
      sentence.classList.toggle("card-good", this.position === this.last);
    }

    showGroups() {
      const { run, groups } = this;
      const members = new Map();
      this.labels.forEach((label, node) => {
        if (!label || !run.selected[node]) return;
        if (!members.has(label)) members.set(label, []);
        members.get(label).push(node);
      });
      groups.replaceChildren();
      const labels = [...members.keys()].sort((a, b) => a - b);
      if (labels.length > MOST_GROUPS)
        add("li", "note", groups, {
          textContent: `${labels.length - MOST_GROUPS} earlier ones, and`,
        });
      for (const label of labels.slice(-MOST_GROUPS)) {
        const row = add("li", "", groups),
          nodes = members.get(label);
        const tag = add("b", "", row, { textContent: `${run.label} ${label}` });
        tag.style.background = `var(--graph-${L.colourOf(label)}-ink)`;
        const names = nodes.slice(0, MOST_NAMES + 1).map((node) => run.names[node]);
        if (nodes.length > MOST_NAMES || names.join("").length > 30)
          row.append(`${nodes.length.toLocaleString("en")} layer${nodes.length > 1 ? "s" : ""}`);
        else for (const textContent of names) add("code", "chip", row, { textContent });
      }
    }
  }

  L.stepper = {
    open(view, run) {
      player = new Player(view, run);
      player.goTo(parseInt(W.state.step) || 0);
    },
    close() {
      player?.pause();
      player = null;
    },
  };
  document.addEventListener("whyfuse:leaving", L.stepper.close);

  // Whatever else a click changes, it starts from the first step. This runs before the shell's.
  const forgetStep = ({ target }) => {
    if (!player || !target.closest("[data-set], [data-flip], [data-model]")) return;
    player.pause();
    const { step, ...rest } = W.state;
    W.state = rest;
  };
  document.addEventListener("click", forgetStep, { capture: true });

  const KEYS = {
    ArrowRight: () => player.jump(player.position + 1),
    ArrowLeft: () => player.jump(player.position - 1),
    Home: () => player.jump(0),
    End: () => player.jump(player.last),
    " ": () => player.togglePlay(),
  };
  // A presenter's remote sends these.
  Object.assign(KEYS, { PageDown: KEYS.ArrowRight, PageUp: KEYS.ArrowLeft });

  function onKey(event) {
    const { key, target } = event;
    if (!player || !(key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest("input:not([type=range]), .dropdown")) return;
    // Space still presses a button that was reached by the keyboard.
    if (key === " " && tabbedTo === target && target.matches("button")) return;
    event.preventDefault();
    event.stopPropagation();
    if (key === " " && target.matches("button")) target.blur();
    KEYS[key]();
  }
  document.addEventListener("keyup", ({ key, target }) => key === "Tab" && (tabbedTo = target));
  document.addEventListener("keydown", onKey, { capture: true });
})((window.Whyfuse ??= {}), (window.WhyfuseLearn ??= {}));
