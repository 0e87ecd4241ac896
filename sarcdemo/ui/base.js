// What the tabs' scripts share. This file is loaded before them.
window.sarcdemo = {
  // Call a handler made with gr.api(..., queue=False). Resolves to its result, or throws its one-line error.
  async call(name, ...data) {
    const reply = await sarcdemo.post(`gradio_api/run/${name}`, JSON.stringify({ data }), "application/json");
    return reply.data[0];
  },

  async post(path, body, type) {
    let response;
    try {
      response = await fetch(path, { method: "POST", body, headers: { "Content-Type": type } });
    } catch {
      throw new Error("The server did not answer. Check the connection and try again.");
    }
    if (!response.headers.get("Content-Type")?.includes("json")) {
      throw new Error((await response.text()).slice(0, 300));
    }
    const reply = await response.json();
    if (response.ok && !reply.error) return reply;
    const unescaped = new DOMParser().parseFromString(reply.error ?? "", "text/html").body.textContent;
    throw new Error(unescaped || "The server failed. Try again.");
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
