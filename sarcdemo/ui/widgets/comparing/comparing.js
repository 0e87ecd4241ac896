{
  const comparers = new WeakMap();
  const of = (element) => comparers.get(element.closest(".sd-comparer"));

  class Comparer {
    picture = Promise.resolve(""); // its token, once it is uploaded
    running = new AbortController();
    ticked = false; // until a box is touched, the ticks follow the server's defaults

    constructor(root) {
      this.root = root;
      this.form = root.querySelector("form");
      this.kind = root.dataset.kind;
    }

    find(selector) {
      return this.root.querySelector(selector);
    }

    complain(message) {
      const alert = Object.assign(this.find(".sd-ask [role=alert]"), { textContent: message, hidden: !message });
      alert.scrollIntoView({ block: "nearest" });
    }

    async open() {
      const [examples] = await Promise.all([this.kind === "image" && sarcdemo.call("show_examples"), this.lineUp()]);
      if (examples) this.find(".sd-examples").innerHTML = examples;
    }

    async lineUp() {
      const lineup = await sarcdemo.call("show_lineup", { kind: this.kind });
      if (!this.find(".sd-board[data-case]")) this.show({ board: lineup });
    }

    // The default may have changed on another tab, or a detector been trained.
    refresh() {
      return Promise.all([this.lineUp(), this.form.elements.shots && this.listChoices()]);
    }

    choices() {
      const { kind, form } = this;
      if (!form.elements.shots) return { kind }; // never opened, so the server's defaults hold
      const fields = new FormData(form);
      const { text, context, ...single } = Object.fromEntries(fields);
      const lists = { detectors: this.ticked ? fields.getAll("detectors") : null, modes: fields.getAll("modes") };
      return { ...single, ...lists, generate: fields.has("generate"), any_language: fields.has("any_language"), kind };
    }

    // The boxes of the context, from the turn that the post answers back to the oldest.
    turns() {
      return [...this.root.querySelectorAll(".sd-context textarea")];
    }

    addTurn() {
      const [button, count] = [this.find("[data-add-turn]"), this.turns().length];
      const field = this.find(".sd-context label").cloneNode(true);
      field.firstElementChild.textContent = "Before that";
      button.before(field);
      Object.assign(field.lastElementChild, { value: "", placeholder: "An earlier message" }).focus();
      button.hidden = count + 1 >= Number(button.parentElement.dataset.maxTurns);
    }

    setContext(turn) {
      const [latest, ...earlier] = this.turns();
      latest.value = turn;
      for (const box of earlier) box.parentElement.remove();
      this.find("[data-add-turn]").hidden = false;
    }

    // Read afresh each time, so that a checkpoint trained meanwhile is there. Only the list is redrawn, and only if it
    // changed, so that nothing being typed or ticked is lost.
    async listChoices() {
      const box = this.find(".sd-choices");
      const html = await sarcdemo.call("show_choices", this.choices());
      const list = box.querySelector(".sd-detectors");
      if (!list) return void (box.innerHTML = html);
      const fresh = sarcdemo.parse(html);
      const detectors = this.choices().detectors ?? [...fresh.querySelectorAll(":checked")].map((each) => each.value);
      const focused = list.contains(document.activeElement) && document.activeElement.value;
      if (fresh.textContent !== list.textContent) list.replaceWith(fresh);
      for (const input of box.querySelectorAll(".sd-detectors input")) {
        input.checked = detectors.includes(input.value);
        if (input.value === focused) input.focus();
      }
    }

    show(parts) {
      for (const [name, html] of Object.entries(parts)) this.find(`[data-part="${name}"]`).innerHTML = html;
    }

    async compare() {
      const [text, choices] = [this.form.elements.text.value, this.choices()];
      const context = this.turns().map((box) => box.value).reverse();
      const asked = JSON.stringify([text, context, choices]);
      if (this.root.ariaBusy && asked === this.asked) return; // asking again could pay again
      this.asked = asked;
      this.running.abort();
      const { signal } = (this.running = new AbortController());
      this.complain("");
      this.root.ariaBusy = "true";
      this.find(".sd-board")?.classList.add("stale");
      try {
        const picture = await this.picture;
        if (signal.aborted) return;
        await sarcdemo.stream("compare_post", [text, picture, choices, context], signal, (parts) => {
          this.show(parts);
          if (parts.board) this.find(".sd-board header").scrollIntoView({ block: "nearest" });
        });
      } catch (error) {
        if (!signal.aborted) this.complain(error.message);
      }
      if (signal.aborted) return;
      this.root.ariaBusy = null;
      this.find(".sd-board")?.classList.remove("stale");
      for (const unanswered of this.root.querySelectorAll(".sd-cell.waiting > .sd-muted")) {
        unanswered.textContent = "No answer came.";
      }
    }

    preview(address) {
      const image = this.find(".sd-drop img");
      image.hidden = !address;
      if (address) image.src = address;
      this.find("[data-remove-picture]").hidden = !address;
    }

    setPicture(token, address) {
      this.picture = token;
      this.preview(address);
      this.clearVerdicts();
    }

    // With another picture or context it is another post, and the verdicts shown are not about it.
    clearVerdicts() {
      this.running.abort();
      this.root.ariaBusy = null;
      this.complain("");
      if (!this.find(".sd-board[data-case]")) return this.find(".sd-board")?.classList.remove("stale");
      this.show({ board: "" });
      this.lineUp().catch((error) => this.complain(error.message));
    }

    upload(file) {
      const limit = Number(this.find("[type=file]").dataset.maxBytes);
      const sending =
        file.size > limit
          ? Promise.reject(new Error(`The picture is larger than the limit of ${limit >> 20} MB. Save it smaller.`))
          : sarcdemo.post("picture", file, "application/octet-stream");
      const token = sending.then((kept) => kept.token);
      const isLatest = () => this.picture === token;
      this.setPicture(token, "");
      token.catch((error) => isLatest() && this.complain(error.message));
      sending.then(
        (kept) => isLatest() && this.preview(kept.preview),
        () => {},
      );
    }

    tryExample(button) {
      this.form.elements.text.value = button.dataset.example;
      const { picture, context = "" } = button.dataset;
      this.setContext(context);
      if (picture) this.setPicture(Promise.resolve(picture), button.querySelector("img").src);
      this.compare();
    }
  }

  sarcdemo.openComparer = (element) => {
    const root = element.querySelector(".sd-comparer");
    const comparer = new Comparer(root);
    comparers.set(root, comparer);
    comparer.open().catch((error) => comparer.complain(error.message));
  };

  const listChoices = (inside) => of(inside).listChoices().catch((error) => of(inside).complain(error.message));

  sarcdemo.on("submit", ".sd-ask", (form, event) => {
    event.preventDefault();
    of(form).compare();
  });
  sarcdemo.on("keydown", ".sd-ask textarea", (box, event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    of(box).compare();
  });
  sarcdemo.on("input", ".sd-context textarea", (box) => of(box).clearVerdicts());
  sarcdemo.on("click", "[data-add-turn]", (button) => of(button).addTurn());
  sarcdemo.on("click", ".sd-examples button", (button) => of(button).tryExample(button));
  sarcdemo.on("click", ".sd-settings:not([open]) > summary", listChoices);
  sarcdemo.on("change", '.sd-settings [name="api_key"]', listChoices);
  sarcdemo.on("change", ".sd-detectors input", (input) => (of(input).ticked = true));
  sarcdemo.on("click", '#tabs > .tab-wrapper [role="tab"]', (tab) => {
    const comparer = comparers.get(document.querySelector(`#tab-${tab.dataset.tabId} .sd-comparer`));
    comparer?.refresh().catch((error) => comparer.complain(error.message));
  });

  async function showAttributions(words, token, place) {
    if (!words || words.dataset.attributions) return;
    words.dataset.attributions = "asked";
    words.textContent = "Finding the words that moved the score…";
    try {
      words.innerHTML = await sarcdemo.call("word_attributions", token, place);
    } catch (error) {
      words.textContent = error.message;
      words.dataset.attributions = "";
    }
  }

  sarcdemo.on("click", ".benchmark-row summary[data-place]", (summary) => {
    const token = summary.closest(".benchmark-row").querySelector("[data-case]").dataset.case;
    showAttributions(summary.parentElement.querySelector("[data-attributions]"), token, Number(summary.dataset.place));
  });
  sarcdemo.on("click", ".sd-board [data-evidence]", (button) => {
    const board = button.closest(".sd-board");
    const place = Number(button.dataset.evidence);
    const row = board.querySelector(`[data-behind="${place}"]`);
    row.hidden = !row.hidden;
    button.ariaExpanded = String(!row.hidden);
    if (!row.hidden) showAttributions(row.querySelector("[data-attributions]"), board.dataset.case, place);
  });

  sarcdemo.on("change", ".sd-drop input", (input) => {
    if (input.files[0]) of(input).upload(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  });
  sarcdemo.on("click", "[data-remove-picture]", (button) => {
    of(button).setPicture(Promise.resolve(""), "");
    of(button).find(".sd-drop input").focus();
  });
  const PICTURE_FORM = '.sd-comparer[data-kind="image"]';
  sarcdemo.on("dragover", PICTURE_FORM, (_, event) => event.preventDefault());
  const take = (files, event) => {
    const root = document.querySelector(PICTURE_FORM);
    if (!files[0] || !root?.offsetParent) return;
    event.preventDefault();
    of(root).upload(files[0]);
  };
  sarcdemo.on("drop", PICTURE_FORM, (_, event) => take(event.dataTransfer.files, event));
  document.addEventListener("paste", (event) => take(event.clipboardData.files, event));
}
