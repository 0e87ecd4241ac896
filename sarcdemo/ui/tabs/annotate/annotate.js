// The lead's views: elements that fetch their content, and the buttons inside them.
(() => {
  // Loads each time it comes into being or out of a hidden tab, however Gradio orders those.
  class Shown extends HTMLElement {
    connectedCallback() {
      let wasVisible = false;
      this.observer = new ResizeObserver(() => {
        if (this.visible && !wasVisible) this.shown();
        wasVisible = this.visible;
      });
      this.observer.observe(this);
    }

    disconnectedCallback() {
      this.observer.disconnect();
    }

    get visible() {
      return this.offsetParent !== null;
    }
  }
  sarcdemo.Shown = Shown;

  class Remote extends Shown {
    asked = 0;

    connectedCallback() {
      super.connectedCallback();
      const seconds = this.getAttribute("every");
      if (seconds) this.timer = setInterval(() => this.visible && !this.inUse && this.load(), seconds * 1000);
    }

    disconnectedCallback() {
      super.disconnectedCallback();
      clearInterval(this.timer);
    }

    shown() {
      if (!(this.hasAttribute("once") && this.content)) this.load();
    }

    request() {
      return [this.getAttribute("from"), ...(this.hasAttribute("about") ? [this.getAttribute("about")] : [])];
    }

    async load() {
      const mine = ++this.asked;
      this.ariaBusy = "true";
      // Until the header arrives, a visitor's page has not yet hidden what is the owner's.
      while (!document.querySelector(".role-owner, .role-visitor")) await new Promise((go) => setTimeout(go, 50));
      if (document.querySelector(".role-visitor")) return;
      try {
        const content = await sarcdemo.call(...this.request());
        if (mine === this.asked) this.fill(content);
      } catch (error) {
        if (mine === this.asked) tell(this, error.message, "error");
      }
      if (mine === this.asked) this.ariaBusy = "false";
    }

    fill(content) {
      this.querySelector(":scope > .annotate-told")?.remove();
      if (content !== this.content) this.innerHTML = this.content = content;
    }
  }

  // New people join the list of filters; what was typed, chosen and focused stays.
  class Filters extends Remote {
    fill(content) {
      const people = this.querySelector("[name=annotator_id]");
      if (!people) return super.fill(content);
      const chosen = people.value;
      people.innerHTML = new DOMParser().parseFromString(content, "text/html").querySelector("[name=annotator_id]").innerHTML;
      people.value = [...people.options].some((option) => option.value === chosen) ? chosen : "";
    }
  }

  class Posts extends Remote {
    page = 0;

    request() {
      const form = document.querySelector(".annotate-filters");
      return ["annotate_search", form ? Object.fromEntries(new FormData(form)) : {}, this.page];
    }

    turnTo(page) {
      this.page = page;
      return this.load();
    }
  }

  class PaidStudy extends Remote {
    // A refresh could put another person's button under the pointer, or take away what is being read or typed.
    get inUse() {
      return Boolean(this.querySelector("tr button:hover, details[open], input:focus"));
    }

    request() {
      return ["study_overview", new URL(".", location).href]; // only the browser knows the address behind a proxy
    }
  }

  function tell(place, words, kind) {
    place.querySelector(":scope > .annotate-told")?.remove();
    const notice = Object.assign(document.createElement("div"), { className: `sd-notice annotate-told ${kind}` });
    notice.role = kind === "error" ? "alert" : "status";
    notice.textContent = words;
    place.append(notice);
  }

  async function outcome(...request) {
    try {
      return [await sarcdemo.call(...request), "success"];
    } catch (error) {
      return [error.message, "error"];
    }
  }

  customElements.define("sd-remote", Remote);
  customElements.define("sd-filters", Filters);
  customElements.define("sd-posts", Posts);
  customElements.define("sd-paid-study", PaidStudy);
  Object.assign(sarcdemo, { tell, outcome });

  sarcdemo.on("input", ".annotate-filters", () => document.querySelector("sd-posts").turnTo(0));
  sarcdemo.on("submit", ".annotate-filters", (_, event) => event.preventDefault());
  sarcdemo.on("click", "sd-posts [data-turn-to]", async (button) => {
    const posts = button.closest("sd-posts");
    await posts.turnTo(Number(button.dataset.turnTo));
    posts.scrollIntoView();
  });

  sarcdemo.on("click", "#annotate-views [data-call]", async (button, event) => {
    // After a double click the list may have moved, and put another post's button under the pointer.
    if (event.detail > 1 || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
    const view = button.closest("sd-posts, sd-remote, sd-paid-study");
    const { id } = button.closest("[data-id]").dataset;
    const told = await outcome(button.dataset.call, id, ...(button.value ? [button.value] : []));
    await Promise.all([view.load(), document.querySelector("[from=annotate_held]").load()]);
    view.querySelector(`[data-id="${CSS.escape(id)}"] [value="${button.value}"]`)?.focus();
    tell(view, ...told);
  });

  sarcdemo.on("submit", ".annotate-study", async (form, event) => {
    event.preventDefault();
    tell(form, ...(await outcome("annotate_save_study", form.guidelines.value, Number(form.votes.value))));
  });
})();
