// A button acts once for a double click or a held key, unless it has the class sd-repeats. The second click could
// otherwise land on whatever the first one put in its place.
for (const type of ["click", "keydown"]) {
  const ignoreRepeat = (event) => {
    const again = type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
    if (!again || !event.target.closest?.("button:not(.sd-repeats), a[download]")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener(type, ignoreRepeat, { capture: true });
}
