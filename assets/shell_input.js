/* Clicks and keys on the controls of whyfuse_app/ui/components.py. */
((W) => {
  "use strict";
  function flipped(key, item) {
    const items = new Set(W.state[key]?.split(","));
    if (!items.delete(item)) items.add(item);
    return { [key]: [...items].join(",") };
  }

  function closeMenus(except) {
    for (const menu of document.querySelectorAll(".dropdown[open]"))
      if (menu !== except) menu.open = false;
  }

  document.addEventListener("click", ({ target }) => {
    const control = target.closest("[data-set], [data-flip], [data-action], [data-model]");
    closeMenus(target.closest("button") ? null : target.closest(".dropdown"));
    if (!control) return;
    const { set, flip, item, action, model, replace, undo } = control.dataset;
    control.toggleAttribute("data-pending");
    if (action) W.act(action);
    else if (model) W.openModel(model);
    else W.set(set ? JSON.parse(set) : flipped(flip, item), { replace: Boolean(replace), undo });
  });

  let edited = null; // the field that is being typed in

  function commit(input) {
    const key = input.closest?.("[data-field]")?.dataset.field;
    if (!key) return;
    if (input === edited) edited = null;
    if (input.value.trim() !== (W.state[key] ?? "")) W.set({ [key]: input.value.trim() });
  }
  document.addEventListener("input", ({ target }) => (edited = target));
  document.addEventListener("change", ({ target }) => commit(target));

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter") commit(target);
    if (key !== "Escape" || !target.closest) return;
    target.closest(".dropdown")?.querySelector("summary").focus();
    closeMenus();
  });

  document.addEventListener("whyfuse:shown", () => {
    for (const control of document.querySelectorAll("[data-pending]"))
      control.removeAttribute("data-pending");
    for (const field of document.querySelectorAll("[data-field]")) {
      const input = field.querySelector("input"),
        value = W.state[field.dataset.field] ?? "";
      const isTyping = input === edited && input === document.activeElement;
      if (!isTyping && input.value !== value) dash_clientside.set_props(input.id, { value });
    }
  });
})((window.Whyfuse ??= {}));
