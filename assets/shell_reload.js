/* Offers to reload the model named on the command line once it has been exported again. */
((W) => {
  "use strict";
  const EVERY_MS = 1500;
  let seen, offered, dismissed, timer;

  function reload() {
    W.notify(null);
    W.act("reload");
  }

  async function look() {
    clearTimeout(timer);
    if (document.hidden || !W.state.model?.startsWith("file:")) return;
    const answer = await fetch("news", { cache: "no-store" }).catch(() => null);
    if (!answer?.ok) return; // the next click will say that the server has gone
    const { change, edition } = await answer.json();
    const isIdle = !document.body.classList.contains("busy");
    if (isIdle && W.state.model.startsWith("file:")) {
      if (edition !== W.edition) W.act(""); // another tab has reloaded it
      // Only once it has stopped changing: an exporter may be writing for a while.
      else if (change && change === seen && change !== offered) {
        offered = change;
        const name = W.state.model.slice("file:".length);
        W.notify(`${name} has changed on disk.`, { button: "Reload", onClick: reload });
      }
    }
    seen = change;
    later();
  }

  function later() {
    clearTimeout(timer);
    timer = setTimeout(look, EVERY_MS);
  }

  document.addEventListener("visibilitychange", look);
  document.addEventListener("whyfuse:shown", () => {
    // A toggle clears the notice, but only the user turns the offer down.
    if (document.getElementById("notice").hidden && dismissed !== offered) offered = null;
    later();
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".remove[aria-label=Dismiss]")) dismissed = offered;
  });
})((window.Whyfuse ??= {}));
