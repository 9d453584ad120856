/* A key presses the button whose aria-keyshortcuts names it; and the list of those keys. */
((W) => {
  "use strict";
  const add = (tag, parent, textContent = "", className = "") =>
    Object.assign(WhyfuseGraph.element(tag, className, parent), { textContent });

  /** Whether a key is free for the page to use. */
  W.isShortcut = (event) =>
    !(event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) &&
    !event.target.closest?.("input, textarea, select, dialog");

  // Keys wait for the answer to the one before, since that brings the buttons which they press.
  const keys = [];
  function pressWaiting() {
    while (keys.length && !document.body.classList.contains("busy")) {
      const selector = `button[aria-keyshortcuts="${CSS.escape(keys.shift())}"]`;
      document.querySelector(selector)?.click();
    }
  }
  document.addEventListener("whyfuse:shown", () => queueMicrotask(pressWaiting));
  document.addEventListener("keydown", (event) => {
    if (!W.isShortcut(event) || (event.repeat && keys.length)) return;
    keys.push(event.key);
    pressWaiting();
  });

  function fill(dialog) {
    const head = add("header", dialog);
    add("h2", head, dialog.ariaLabel);
    const onclick = () => dialog.close();
    Object.assign(add("button", head, "×", "remove"), { ariaLabel: "Close", onclick });
    const columns = add("div", dialog);
    for (const [title, rows] of Object.entries(JSON.parse(dialog.dataset.groups))) {
      const group = add("section", columns, "", "section");
      add("h2", group, title);
      const list = add("dl", group);
      for (const [pressed, does] of Object.entries(rows)) {
        const term = add("dt", list);
        for (const key of pressed.split(" ")) add("kbd", term, key);
        add("dd", list, does);
      }
    }
    dialog.onclick = ({ target }) => target === dialog && dialog.close();
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#help")) return;
    const dialog = document.getElementById("shortcuts");
    if (!dialog.firstChild) fill(dialog);
    dialog.showModal();
  });
})((window.Whyfuse ??= {}));
