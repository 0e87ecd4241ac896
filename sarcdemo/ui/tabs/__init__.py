"""The tabs. Each is a module or package with a `build()`, and has one line in `page.TABS`.

`build` is called inside the tab's gr.Tab (`#tab-NAME`; the address `?tab=NAME` opens it). It runs before the first
paint, so it reads no data and imports nothing slow. Fill the tab in when it is shown:

    def build() -> None:
        listing = markup.panel()
        on_open(list_things, outputs=[listing])

Handlers are the owner's unless marked (see `server.access`), and they run several at a time. Hand a file to gr.File or
gr.DownloadButton through `downloads.offer`. Every *.css and *.js below ui/ is loaded with the page.
"""
