/* The theme follows the system's. */
(() => {
  "use strict";
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.onchange = () => (document.documentElement.dataset.theme = dark.matches ? "dark" : "light");
  dark.onchange();
})();
