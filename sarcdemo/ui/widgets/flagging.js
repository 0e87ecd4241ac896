{
  // The control changes only once the server has confirmed.
  const send = async (from, handler, ...details) => {
    const control = from.closest(".sd-flag");
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    try {
      const { case: token, place } = control.dataset;
      const next = sarcdemo.parse(await sarcdemo.call(handler, token, Number(place), ...details));
      const hadFocus = control.contains(document.activeElement);
      if (control.dataset.case !== token) return; // Gradio has reused the element for another verdict
      control.replaceWith(next);
      if (hadFocus) next.querySelector(".sd-flagged, button").focus();
    } catch (error) {
      (from.closest("form") ?? control).querySelector("[role=alert]").textContent = error.message;
    } finally {
      control.ariaBusy = null;
    }
  };

  sarcdemo.on("click", ".sd-flag [data-flag]", (button) =>
    send(button, "flag_verdict", { label: button.dataset.flag, name: sarcdemo.savedName() ?? "" }),
  );
  sarcdemo.on("click", ".sd-flag [data-undo]", (button) => send(button, "undo_flag"));
  sarcdemo.on("click", ".sd-flag [data-details]", (button) => button.parentNode.querySelector("dialog").showModal());
  sarcdemo.on("click", ".sd-flag [data-close]", (button) => button.closest("dialog").close());
  sarcdemo.on("submit", ".sd-flag form", (form, event) => {
    event.preventDefault();
    const details = Object.fromEntries(new FormData(form));
    sarcdemo.savedName(details.name);
    send(form, "flag_verdict", { ...details, wrote_it: "wrote_it" in details });
  });
}
