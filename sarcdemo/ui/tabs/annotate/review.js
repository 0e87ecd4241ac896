// Blind review by keyboard. A key either counts for the post on the screen, or is refused in words.
(() => {
  const KEYS = { s: "sarcastic", n: "non-sarcastic", u: "unsure", k: "skip", z: "undo" };
  const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]";
  const LOOK_MS = 250; // nobody has read a post sooner, so an earlier key was meant for the one before

  class Review extends sarcdemo.Shown {
    postKey = "";
    lastAnswer = "";
    waiting = 0; // requests on their way
    moving = 0; // those that take the post off the screen; a mere refresh does not hold up a key
    unread = false;
    turn = Promise.resolve();

    part(name) {
      return this.querySelector(`[data-part=${name}]`);
    }

    shown() {
      this.part("name").value = sarcdemo.savedName() ?? this.part("name").value;
      this.send("show");
    }

    warn(words) {
      Object.assign(this.part("problem"), { textContent: words, hidden: !words });
    }

    press(action) {
      const box = this.part("post").getBoundingClientRect();
      if (action === "undo" || action === "show") {
        this.warn("");
        this.send(action); // these need no post, so they wait their turn
      } else if (this.moving || this.unread || (this.waiting && !this.postKey)) {
        this.warn("That answer was not counted: it came before the next post was shown. Read this one, then answer.");
      } else if (!this.postKey) {
        this.warn("That answer was not counted: there is no post to review.");
      } else if (box.bottom < 0 || box.top > innerHeight) {
        this.scrollIntoView();
        this.warn("That answer was not counted: the post was out of view. Read it, then answer.");
      } else {
        this.warn("");
        this.send(action, this.postKey);
      }
    }

    send(action, postKey = "") {
      const moves = Number(action !== "show");
      this.waiting++;
      this.moving += moves;
      this.dataset.state = "busy";
      this.turn = this.turn.then(async () => {
        try {
          const about = action === "undo" ? this.lastAnswer : postKey;
          await this.draw(await sarcdemo.call("annotate_review", action, about, this.part("name").value));
        } catch (error) {
          this.part("said").textContent = "";
          this.warn(postKey ? `Not saved. ${error.message}` : error.message);
        }
        this.unread = false;
        this.moving -= moves;
        if (!--this.waiting) this.dataset.state = this.postKey ? "ready" : "empty";
      });
    }

    async draw(reply) {
      const changed = reply.post_key !== this.postKey;
      this.postKey = reply.post_key;
      this.unread = changed;
      if (changed || !this.postKey) this.part("post").innerHTML = reply.post;
      this.part("guidelines").textContent = reply.guidelines;
      this.part("progress").textContent = `${reply.done.toLocaleString()} reviewed, ${reply.left.toLocaleString()} to go`;
      this.querySelector("progress").value = reply.done / (reply.done + reply.left || 1);
      this.part("said").textContent = reply.refused ? "" : reply.said;
      if (reply.refused) this.warn(reply.said);
      this.lastAnswer = reply.last_answer;
      if (reply.account) Object.assign(this.part("name"), { value: reply.account, disabled: true });
      if (!changed || !this.postKey) return;
      await this.querySelector("img")?.decode().catch(() => this.warn("The picture cannot be shown. Skip this post."));
      if (this.getBoundingClientRect().top < 0) this.scrollIntoView();
      await new Promise((go) => setTimeout(go, LOOK_MS));
    }
  }
  customElements.define("sd-review", Review);

  document.addEventListener("keydown", (event) => {
    const review = document.querySelector("sd-review");
    if (!review?.visible || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.closest?.(TYPING)) {
      if (event.target === review.part("name") && ["Enter", "Escape"].includes(event.key)) event.target.blur();
      return;
    }
    if (event.repeat && event.key === "Enter") return event.preventDefault(); // or it would press a button again
    // On a layout without Latin letters, the key in the same place does the same.
    const letter = /^[a-z]$/i.test(event.key) || !/^\p{L}$/u.test(event.key) ? event.key : event.code.replace("Key", "");
    const action = KEYS[letter.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (event.repeat) review.warn("A key that is held down counts once.");
    else review.press(action);
  });

  // These buttons are sd-repeats, so that a quick reviewer is told of a click that does not count.
  sarcdemo.on("click", "sd-review [data-action]", (button, event) => {
    const review = button.closest("sd-review");
    if (event.detail > 1) review.warn("A double click counts once.");
    else review.press(button.dataset.action);
  });
  sarcdemo.on("input", "sd-review [data-part=name]", (input) => sarcdemo.savedName(input.value));
})();
