// Sends each form without leaving the page, so that an answer outlasts a lost connection. The forms also work alone.
(() => {
  const NOT_SAVED = "That was not saved, because the server did not answer. Wait a moment, then press the button again.";
  const WAIT_MS = 30000;
  const main = () => document.querySelector("main");

  async function send(form, button) {
    const body = new URLSearchParams(new FormData(form));
    if (button?.name) body.set(button.name, button.value);
    const response = await fetch(location.href, { method: "POST", body, signal: AbortSignal.timeout?.(WAIT_MS) });
    const next = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main[data-screen]");
    if (!response.ok) return next?.querySelector(".problem")?.textContent || NOT_SAVED;
    if (!next) return NOT_SAVED; // a proxy's page, or a Space's while it starts
    main().replaceWith(next);
    scrollTo(0, 0);
    next.querySelector("h1").focus();
    next.querySelector(".problem:not(:empty)")?.scrollIntoView({ block: "nearest" });
    return "";
  }

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.elements.step) return;
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    form.querySelector(".problem").textContent = await send(form, event.submitter).catch(() => NOT_SAVED);
    form.ariaBusy = "false";
  });

  // The second click of a double click would land on the next screen.
  let pressed = false;
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && pressed) event.preventDefault();
    else pressed = Boolean(event.target.closest(".button"));
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea, input:not([type=radio])")) return;
    if (event.key === "Enter") {
      if (event.repeat) event.preventDefault();
      else if (event.target.matches("h1, body") && main().querySelector("article")) main().querySelector(".button").click();
      return;
    }
    const choice = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
      (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
    );
    choice?.click();
    choice?.focus();
  });

  addEventListener("pageshow", (event) => event.persisted && location.reload());
})();
