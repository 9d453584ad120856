/* A run's files: the inputs that it takes, and what it gives (whyfuse_app/measured/files.py). */
((W) => {
  "use strict";
  async function save({ save: kind, tensor }) {
    const onClick = () => W.act("cancel");
    if (tensor) W.notify(`Running the model for ${tensor}…`, { button: "Cancel", onClick });
    await W.download(`run/${kind}`, { tensor });
    W.notify(null);
  }

  async function chooseInputs() {
    const inputs = await W.upload((await W.pickFiles()).slice(0, 1));
    if (inputs) W.set({ inputs });
  }

  document.addEventListener("click", ({ target }) => {
    const failed = ({ message }) => W.notify(message, { tone: "alert" });
    const button = target.closest("[data-save]");
    if (button) save(button.dataset).catch(failed);
    if (target.closest("[data-inputs]")) chooseInputs();
  });
})((window.Whyfuse ??= {}));
