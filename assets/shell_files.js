/* Dropped and picked files, streamed to the server.
   Whyfuse.upload(files) resolves to what a URL calls them, or to null once the error is shown.
   Whyfuse.pickFiles() resolves to the files that the user picks. */
((W) => {
  "use strict";
  const isProfile = ({ name }) => /\.toml$/i.test(name);
  const isInputs = ({ name }) => /\.npz$/i.test(name);
  const isModel = ({ name }) => /\.(onnx|onnxtxt|onnxjson|textproto|pbtxt)$/i.test(name);

  const post = (file, ref) =>
    new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", `upload?${new URLSearchParams({ name: file.name, ref })}`);
      request.responseType = "json";
      request.upload.onprogress = ({ loaded, total }) =>
        W.notify(`Reading ${file.name}: ${Math.round((100 * loaded) / (total || 1))}%`);
      request.onloadend = () =>
        resolve(request.response ?? { error: `${file.name} could not be read and sent.` });
      request.send(file);
    });

  async function lackOfRoom(files) {
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    const answer = await fetch(`upload/room?bytes=${bytes}`).catch(() => null);
    return answer?.ok && (await answer.json()).error;
  }

  W.upload = async (files, ref = "") => {
    const error = files.length && (await lackOfRoom([...files]));
    if (error) return W.notify(error, { tone: "alert" }) ?? null;
    // The server takes a drop's first file for the model.
    for (const file of [...files].sort((a, b) => isModel(b) - isModel(a))) {
      const answer = await post(file, ref);
      W.notify(answer.error, { tone: "alert" });
      if (answer.error) return null;
      ref = answer.ref;
    }
    return ref;
  };

  W.pickFiles = () =>
    new Promise((resolve) => {
      const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
      input.onchange = () => resolve([...input.files]);
      input.click();
    });

  let wanted = []; // the weight files that the model on show still lacks
  W.shows.wanted = (_, names) => (wanted = names);

  async function open(files) {
    if (files.length && files.every(({ name }) => wanted.includes(name))) {
      if (await W.upload(files, W.state.model)) W.set({}, { replace: true });
      return;
    }
    const profiles = [];
    for (const file of files.filter(isProfile)) profiles.push(await W.upload([file]));
    const inputs = await W.upload(files.filter(isInputs).slice(0, 1));
    const model = await W.upload(files.filter((file) => !isProfile(file) && !isInputs(file)));
    if ([...profiles, inputs, model].includes(null)) return;
    if (profiles.length) W.set({ backends: [...profiles, ...W.backends()].join(",") });
    if (model) W.openModel(model);
    if (inputs) W.set({ inputs });
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-pick]")) W.pickFiles().then(open);
  });

  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop") open([...event.dataTransfer.files]);
    });
  }
})((window.Whyfuse ??= {}));
