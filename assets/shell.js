/* The page's state, and its exchange with the server (whyfuse_app/shell.py).

     Whyfuse.state                 the URL's query, with any changes that are still on their way
     Whyfuse.set(changes, {replace, undo})   null removes a key or a family of keys
     Whyfuse.openModel(ref), Whyfuse.act(name, {pushes})   `pushes` adds a step for Back
     Whyfuse.post(path, more)      sends the state to a route; rejects with a sentence for the user
     Whyfuse.edition               of the model on show; it goes up with each reload
     Whyfuse.shows[name] = (id, data) => {}   a way to show what a panel rendered
     "whyfuse:shown" is dispatched on the document after each update.

   The address bar changes only once the server has answered, so bad input leaves no trace. */
((W) => {
  "use strict";
  const AGAIN_MS = 150;
  const fromUrl = () => Object.fromEntries(new URLSearchParams(location.search));
  const query = (params) =>
    `?${new URLSearchParams(params)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
  const client = (sessionStorage.whyfuse ??= crypto.getRandomValues(new Uint32Array(4)).join(""));

  let shown = null; // the last good update
  let waiting = null; // how to treat the answer that is on its way
  let serial = 0;
  let timer;
  W.state = fromUrl();

  W.post = async (path, more) => {
    const response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ params: W.state, client, ...more }),
    }).catch(() => {
      throw new Error("The whyfuse server does not answer; start it again, then reload this page.");
    });
    if (!response.ok) throw new Error("A fault in whyfuse; the terminal has the details.");
    return response;
  };

  async function send(extra = {}, how = {}) {
    clearTimeout(timer);
    waiting = { ...waiting, ...how };
    document.body.classList.toggle("busy", !extra.patient);
    const previous = waiting.isExact ? undefined : shown?.params;
    const request = { serial: ++serial, stamps: shown?.stamps ?? {}, previous, ...extra };
    const update = await W.post("answer", request)
      .then((response) => response.json())
      .catch(({ message }) => ({ serial: request.serial, error: message }));
    await rendered("tab-body"); // the first answer may come before Dash has drawn the shell
    if (update.serial === serial) receive(update);
  }

  W.set = (changes, { replace = false, undo } = {}) => {
    const before = W.state;
    const isGone = (key) => changes[key.split(".")[0]] === null;
    const kept = Object.entries(before).filter(([key]) => !isGone(key));
    const next = Object.entries({ ...Object.fromEntries(kept), ...changes });
    W.state = Object.fromEntries(next.filter(([, value]) => value !== null && value !== ""));
    const restore = Object.fromEntries(Object.keys(changes).map((k) => [k, before[k] ?? null]));
    if (!replace) W.notify(null);
    send({}, replace ? {} : { pushes: true, undo: undo && { text: undo, restore } });
  };

  W.openModel = (model) => {
    const kept = ["v", ...document.getElementById("shell").dataset.kept.split(",")];
    const dropped = Object.keys(W.state).filter((key) => !kept.includes(key));
    W.set({ ...Object.fromEntries(dropped.map((key) => [key, null])), model });
  };

  W.act = (action, how) => send({ action }, how);

  W.shows = {
    children: (id, children) => dash_clientside.set_props(id, { children }),
    frame(id, children) {
      document.dispatchEvent(new Event("whyfuse:leaving"));
      W.shows.children(id, children);
    },
  };

  /** Resolves once React has put an element on the page. */
  const rendered = (id) =>
    new Promise((resolve) => {
      const look = () => document.getElementById(id) && (observer.disconnect(), resolve());
      const observer = new MutationObserver(look);
      observer.observe(document.body, { childList: true, subtree: true });
      look();
    });
  const afterFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

  // A button that is replaced between press and release would lose the click.
  let released;
  addEventListener("pointerdown", ({ target }) => {
    if (!target.closest("button")) return;
    released = new Promise((done) => {
      for (const name of ["pointerup", "pointercancel", "contextmenu"])
        addEventListener(name, () => setTimeout(done), { once: true });
    });
  });

  async function show({ shows }) {
    const focused = document.activeElement.id;
    const apply = (wanted) => {
      for (const [how, id, data] of shows) if (wanted(how)) W.shows[how](id, data);
    };
    const frame = shows.find(([how]) => how === "frame");
    apply((how) => how === "frame");
    if (frame) await rendered(frame[2].props.id);
    // The graph goes first: it takes a few milliseconds, and React takes tens of them.
    apply((how) => how !== "frame" && how !== "children");
    if (!document.hidden && shows.some(([how]) => how === "scene")) await afterFrame();
    await released;
    apply((how) => how === "children");
    if (!document.hidden) await afterFrame();
    if (document.activeElement === document.body) document.getElementById(focused)?.focus();
  }

  let showing = Promise.resolve();
  function settle(update) {
    showing = showing
      .then(() => update.shows && show(update))
      .catch(reportError)
      .then(() => {
        if (update.serial !== serial) return;
        document.body.classList.remove("busy");
        document.dispatchEvent(new Event("whyfuse:shown"));
        if (update.again) timer = setTimeout(() => send({ patient: true }), AGAIN_MS);
      });
  }

  function refuse(update, wasPatient) {
    W.notify(update.error, { tone: "alert" });
    if (shown) {
      W.state = shown.params;
      history.replaceState(null, "", query(W.state));
      settle({ serial: update.serial, again: shown.again && !wasPatient });
    } else if (Object.keys(W.state).length) {
      // A link that cannot be opened: fall back on what the server starts with.
      W.state = {};
      send();
    } else {
      W.notify(null);
      const opening = document.querySelector("#tab-body .opening");
      opening.dataset.failed = `${update.error} Choose another model from the menu above, or drop one here.`;
      settle(update);
    }
  }

  function receive(update) {
    const { pushes, undo } = waiting;
    waiting = null;
    if (update.fault) console.error(update.error);
    if (update.error) return refuse(update, !document.body.classList.contains("busy"));
    shown = update;
    W.state = update.params;
    W.edition = update.edition;
    if (query(W.state) !== location.search)
      history[pushes ? "pushState" : "replaceState"](null, "", query(W.state));
    document.title = `${update.title} · whyfuse`;
    if (undo) W.notify(undo.text, { button: "Undo", onClick: () => W.set(undo.restore) });
    settle(update);
  }

  addEventListener("popstate", () => {
    W.state = fromUrl();
    W.notify(null);
    send({}, { pushes: false, undo: null, isExact: true });
  });

  send();
})((window.Whyfuse ??= {}));
