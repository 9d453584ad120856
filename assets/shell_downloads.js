/* Hands files to the user. whyfuse_app/ui/attachments.py is the server's side. */
((W) => {
  "use strict";
  W.save = (blob, name) => {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };

  /** Rejects with a sentence for the user. */
  W.download = async (path, more) => {
    const response = await W.post(path, more);
    const name = response.headers.get("X-File-Name");
    if (name) return W.save(await response.blob(), decodeURIComponent(name));
    const { error } = await response.json();
    if (error) throw new Error(error);
  };
})((window.Whyfuse ??= {}));
