/* The answer about a new selection is at the top of the right column, so go there. */
(() => {
  "use strict";
  let selected;
  document.addEventListener("whyfuse:shown", () => {
    const { sel } = Whyfuse.state;
    if (sel && sel !== selected) document.getElementById("inspector")?.parentElement.scrollTo(0, 0);
    selected = sel;
  });
})();
