/* A run's files: the inputs that it takes, and what it gives (whyfuse_app/measured/files.py). */
((W) => {
  "use strict";
  async function save({ save: kind, tensor }) {
    const onClick = () => W.act("cancel");
    if (tensor) W.notify(`Running the model for ${tensor}…`, { button: "Cancel", onClick });
    const response = await fetch(`run/${kind}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ params: W.state, client: W.client, tensor }),
    });
    const download = response.headers.get("Content-Disposition")?.split("filename=")[1];
    if (!download) return W.notify((await response.json()).error, { tone: "alert" });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    URL.revokeObjectURL(href);
    W.notify(null);
  }

  async function chooseInputs() {
    const inputs = await W.upload((await W.pickFiles()).slice(0, 1));
    if (inputs) W.set({ inputs });
  }

  document.addEventListener("click", ({ target }) => {
    const failed = () => W.notify("The server did not send the file.", { tone: "alert" });
    const button = target.closest("[data-save]");
    if (button) save(button.dataset).catch(failed);
    if (target.closest("#choose-inputs")) chooseInputs();
  });
})((window.Whyfuse ??= {}));
