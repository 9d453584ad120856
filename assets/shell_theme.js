/* The theme follows the system's, until the user chooses the other one. */
(() => {
  "use strict";
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (dark.matches ? "dark" : "light");
  const { dataset } = document.documentElement;
  const apply = () => (dataset.theme = localStorage.whyfuseTheme ?? system());

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#theme")) return;
    const other = dataset.theme === "dark" ? "light" : "dark";
    if (other === system()) delete localStorage.whyfuseTheme;
    else localStorage.whyfuseTheme = other;
    apply();
  });
  dark.onchange = apply;
  addEventListener("storage", apply);
  apply();
})();
