// The blind review. The server draws each step, and counts an answer only for the post that it was given to.
sarcdemo.on("click", ".label-review button[data-action]", async (button) => {
  const card = button.closest(".label-review");
  const { job, position } = card.firstElementChild.dataset;
  const buttons = card.querySelectorAll("button");
  card.focus({ preventScroll: true });
  buttons.forEach((each) => (each.disabled = true));
  try {
    card.innerHTML = await sarcdemo.call("label_review", Number(job), Number(position), button.dataset.action);
  } catch (error) {
    Object.assign(card.querySelector("[role=alert]"), { textContent: error.message, hidden: false });
    buttons.forEach((each) => (each.disabled = false));
  }
});

sarcdemo.on("keydown", ".label-review", (card, event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  [...card.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});
