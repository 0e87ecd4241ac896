// The blind review. The server draws each step, and counts an answer only for the post that it was given to.
sarcdemo.on("click", ".label-review button[data-action]", async (button) => {
  const card = button.closest(".label-review");
  const { job, position } = card.firstElementChild.dataset;
  const buttons = card.querySelectorAll("button");
  card.focus({ preventScroll: true });
  buttons.forEach((each) => (each.disabled = true));
  try {
    card.innerHTML = await sarcdemo.call("label_review", Number(job), Number(position), button.dataset.action);
    const groups = card.parentElement.querySelector(".label-groups");
    if (groups && !card.querySelector(".sd-post")) drawLabelGroups(groups);
  } catch (error) {
    Object.assign(card.querySelector("[role=alert]"), { textContent: error.message, hidden: false });
    buttons.forEach((each) => (each.disabled = false));
  }
});

sarcdemo.on("keydown", ".label-review", (card, event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  [...card.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

// What adapting needs is asked for only on opening, since timing it loads the model.
sarcdemo.on("click", ".label-adapt > summary", async ({ parentElement: fold }) => {
  if (fold.open) return;
  const plan = fold.lastElementChild;
  plan.textContent = "Reading your review and timing the detector…";
  try {
    plan.innerHTML = await sarcdemo.call("label_adapt_plan", Number(fold.closest("[data-job]").dataset.job));
  } catch (error) {
    plan.textContent = error.message;
  }
});

// The share of each group. An answer to an earlier choice is dropped, since a large file takes a while to read.
async function drawLabelGroups(form) {
  const { column, period = "", order = "" } = Object.fromEntries(new FormData(form));
  const plot = form.lastElementChild;
  const asked = (form.asked = Symbol());
  if (!column) return plot.replaceChildren();
  plot.ariaBusy = true;
  try {
    const drawn = await sarcdemo.call("label_groups", Number(form.dataset.job), column, period, order);
    if (asked !== form.asked) return;
    const focused = plot.contains(document.activeElement) && document.activeElement.name;
    plot.innerHTML = drawn;
    if (focused) form.elements[focused]?.focus();
  } catch (error) {
    if (asked === form.asked) plot.textContent = error.message;
  } finally {
    if (asked === form.asked) plot.ariaBusy = false;
  }
}

sarcdemo.on("change", ".label-groups select", (select) => {
  if (select.name === "column") select.form.lastElementChild.textContent = "Reading the file…";
  drawLabelGroups(select.form);
});
