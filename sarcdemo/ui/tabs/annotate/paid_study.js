// The paid study's forms and buttons. Its view, and the buttons that only call a handler, are in annotate.js.
(() => {
  const overview = () => document.querySelector("sd-paid-study");

  sarcdemo.on("submit", ".study-form", async (form, event) => {
    event.preventDefault();
    const fields = [...form.elements].filter((field) => field.name && field.type !== "checkbox");
    const values = Object.fromEntries(fields.map(({ name, type, value }) => [name, type === "number" ? Number(value) : value]));
    const told = await sarcdemo.outcome("study_save", { ...values, questions: new FormData(form).getAll("questions") });
    await overview().load();
    if (told[1] === "success") form.querySelector("button").textContent = "Save the settings";
    sarcdemo.tell(form, ...told);
  });

  sarcdemo.on("submit", ".study-find", async (form, event) => {
    event.preventDefault();
    const [found, kind] = await sarcdemo.outcome("study_find", form.person.value);
    for (const row of overview().querySelectorAll("tr[data-id]")) row.classList.toggle("found", row.dataset.id === found);
    overview().querySelector("tr.found")?.scrollIntoView({ block: "center" });
    sarcdemo.tell(overview(), kind === "success" ? `That is ${found}.` : found, kind);
  });

  sarcdemo.on("click", "[data-pay-sheet]", async () => {
    const [text, kind] = await sarcdemo.outcome("study_pay_sheet");
    if (kind === "error") return sarcdemo.tell(overview(), text, kind);
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "pay-sheet.csv" }).click();
  });

  sarcdemo.on("click", "sd-paid-study [data-copy]", async (button) => {
    const source = button.parentElement.querySelector("[data-copied]");
    try {
      await navigator.clipboard.writeText(source.textContent);
      sarcdemo.tell(overview(), "Copied.", "success");
    } catch {
      getSelection().selectAllChildren(source); // the clipboard needs HTTPS, and a frame's permission
      sarcdemo.tell(overview(), "The text is selected. Copy it with your keyboard or menu.", "info");
    }
  });
})();
