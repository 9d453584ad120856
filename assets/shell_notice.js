/* One line at the top of the page: an error, an upload's progress, or an offer to undo.
   Whyfuse.notify(text, {tone, button, onClick}); null takes it away. */
((W) => {
  "use strict";
  W.notify = (text, { tone = "plain", button, onClick } = {}) => {
    const notice = document.getElementById("notice");
    const add = (tag, properties) =>
      notice.appendChild(Object.assign(document.createElement(tag), properties));
    notice.replaceChildren();
    notice.hidden = !text;
    if (!text) return;
    notice.dataset.tone = tone;
    add("p", { textContent: text });
    if (button) add("button", { textContent: button, onclick: onClick, className: "button" });
    const onclick = () => W.notify(null);
    add("button", { textContent: "×", onclick, className: "remove", ariaLabel: "Dismiss" });
  };
})((window.Whyfuse ??= {}));
