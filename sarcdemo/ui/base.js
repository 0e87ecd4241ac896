// What the tabs' scripts share. This file is loaded before them.
window.sarcdemo = {
  NO_ANSWER: "The server did not answer. Check the connection and try again.",

  // Call a handler registered with `endpoint`. Resolves to its result, or throws its one-line error.
  async call(name, ...data) {
    // These handlers keep no state, and without a session's name Gradio would build a new one for each call.
    const body = JSON.stringify({ data, session_hash: "scripts" });
    const reply = await sarcdemo.post(`gradio_api/run/${name}`, body, "application/json");
    return reply.data[0];
  },

  // Call a generator through Gradio's queue, and hand on each value. Aborting `signal` stops it on the server too.
  async stream(name, data, signal, receive) {
    const path = `gradio_api/call/${name}`;
    const quota = await sarcdemo.quotaHeaders();
    const { event_id } = await sarcdemo.post(path, JSON.stringify({ data }), "application/json", quota);
    const source = new EventSource(`${path}/${event_id}`);
    await new Promise((resolve, reject) => {
      signal.addEventListener("abort", resolve);
      source.addEventListener("complete", resolve);
      source.addEventListener("generating", (event) => signal.aborted || receive(JSON.parse(event.data)[0]));
      source.addEventListener("error", (event) =>
        reject(event.data ? sarcdemo.errorIn(JSON.parse(event.data)) : new Error(sarcdemo.NO_ANSWER)),
      );
    }).finally(() => source.close());
  },

  // ZeroGPU finds a visitor's quota by headers from the Hub's frame. Gradio sets the flag once it knows that frame.
  quotaHeaders() {
    if (!window.supports_zerogpu_headers) return {};
    return new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = (event) => resolve(event.data);
      setTimeout(resolve, 3000, {}); // the anonymous quota is better than no answer
      window.parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
    });
  },

  async post(path, body, type, headers = {}) {
    let response;
    try {
      response = await fetch(path, { method: "POST", body, headers: { ...headers, "Content-Type": type } });
    } catch {
      throw new Error(sarcdemo.NO_ANSWER);
    }
    if (response.status === 503) throw new Error("The server is busy. Try again in a minute.");
    if (!response.headers.get("Content-Type")?.includes("json")) {
      throw new Error((await response.text()).slice(0, 300));
    }
    const reply = await response.json();
    if (response.ok && !reply.error) return reply;
    throw sarcdemo.errorIn(reply);
  },

  errorIn(reply) {
    const unescaped = new DOMParser().parseFromString(reply?.error ?? "", "text/html").body.textContent;
    return new Error(unescaped || "The server failed. Try again.");
  },

  // Reads or sets the name that flags and reviews share. In a frame, as on a Space, a browser may refuse its storage.
  savedName(name) {
    try {
      if (name !== undefined) localStorage.setItem("sarcdemo-name", name);
      return localStorage.getItem("sarcdemo-name");
    } catch {
      return null;
    }
  },

  // The element that a piece of the server's HTML describes.
  parse(html) {
    return Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  },

  // Listen on the document, since Gradio makes a tab's elements only when the tab is first shown.
  on(type, selector, listener) {
    document.addEventListener(type, (event) => {
      const target = event.target.closest?.(selector);
      if (target) listener(target, event);
    });
  },

  // Open the tab that the address names, and keep the address in step so that a reload stays on it.
  followTabs() {
    const buttons = '#tabs > .tab-wrapper [role="tab"]';
    const remember = (button) => {
      const address = new URL(location);
      address.searchParams.set("tab", button.dataset.tabId);
      history.replaceState(null, "", address);
    };
    const wanted = new URL(location).searchParams.get("tab");
    const open = () => {
      const tabs = [...document.querySelectorAll(buttons)];
      if (!tabs.length) return requestAnimationFrame(open);
      tabs.find((button) => button.dataset.tabId === wanted && button.ariaSelected !== "true")?.click();
      sarcdemo.on("click", buttons, remember);
      document.documentElement.dataset.ready = "true";
    };
    open();
  },
};
