// What the crawler asks of a rendered page. `action` names one of these functions.
([action, argument]) => {
  const UNREAD = "script:not([type='application/ld+json']), noscript, meta[charset], meta[http-equiv], base";
  const state = (window[Symbol.for("tucuxi")] ??= { scrolled: new Set(), lists: [], virtual: null });
  const virtualList = state.virtual?.rows.size ? state.virtual.find() : null;
  const indexes = new Map();

  function* elements(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  // The counts of links and of characters, where a number is one character, so that a clock changes nothing.
  // The first keeps changing until the markup has been read.
  function size() {
    const length = (text) => text?.trim().replace(/\d+/g, "0").length ?? 0;
    let links = 0;
    let characters = length(document.body?.innerText);
    for (const element of elements(document)) {
      links += element.localName === "a" || element.localName === "img";
      characters += length(element.shadowRoot?.textContent);
    }
    return [document.readyState === "loading" ? Math.random() : links, characters];
  }

  function loadsMore(element, says) {
    const href = element.getAttribute("href") ?? "#";
    const submits = element.form && element.type === "submit";
    return (
      element.matches("button, a, [role=button], input[type=button]") &&
      (href === "#" || href.startsWith("javascript:")) &&
      !submits &&
      !element.disabled &&
      element.checkVisibility() &&
      says.test((element.innerText || element.value || "").replace(/\s+/g, " ").toLowerCase())
    );
  }

  // Scrolls to the end, and presses "load more". Says which it did, if any.
  function lengthen(pattern) {
    const says = new RegExp(`^[^\\p{L}]*(?:${pattern})[^\\p{L}]*$`, "u");
    const all = [...elements(document)];
    state.lists = all.filter((list) => list.childElementCount > 2).map((list) => [placeOf(list), textsOf(list)]);
    let hasScrolled = false;
    for (const element of all) {
      if (element.clientHeight > 200 && scroll(element, element.scrollHeight)) {
        state.scrolled.add(element);
        hasScrolled = true;
      }
    }
    const button = all.findLast((element) => loadsMore(element, says));
    button?.click();
    return button ? "pressed" : hasScrolled ? "scrolled" : "";
  }

  // Shows that screen of the page, and of each part that scrolls, for two frames. False past the last.
  async function showScreen(number) {
    const topOf = (element) => number * Math.min(element.clientHeight, innerHeight);
    const scrollers = [...new Set([document.scrollingElement ?? document.documentElement, ...state.scrolled])];
    const unfinished = scrollers.filter((element) => topOf(element) < element.scrollHeight);
    for (const element of unfinished) scroll(element, topOf(element));
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    return unfinished.length > 0;
  }

  function scroll(element, top) {
    const before = element.scrollTop;
    element.scrollTo({ top, behavior: "instant" });
    return Math.abs(element.scrollTop - before) >= 1;
  }

  function textsOf(list) {
    return [...(list?.children ?? [])].map((row) => row.textContent.trim()).filter(Boolean);
  }

  function parentOf(node) {
    return node.parentNode ?? node.host;
  }

  // A function that finds the element again, or the one that a script has put in its place.
  function placeOf(element) {
    const parent = element.parentElement;
    const [findParent, index] = parent ? [placeOf(parent), indexOf(element)] : [];
    return () => (element.isConnected ? element : findParent?.()?.children[index]);
  }

  function indexOf(element) {
    if (!indexes.has(element)) [...element.parentElement.children].forEach((child, n) => indexes.set(child, n));
    return indexes.get(element);
  }

  // The outermost list that lost its first rows to others when it was scrolled. It is scrolled back.
  function findVirtualList() {
    for (const [find, before] of state.lists) {
      const now = new Set(textsOf(find()));
      const lost = before.slice(0, 4).filter((text) => !now.has(text));
      if (lost.length < 2 || now.size < 3 || [...now].every((text) => before.includes(text))) continue;
      let scroller = find();
      while (scroller && !state.scrolled.has(scroller)) scroller = parentOf(scroller);
      if (!scroller) continue;
      state.virtual = { find, scroller, rows: new Map() };
      scroll(scroller, 0);
      return true;
    }
    return false;
  }

  // Keeps the list's rows as they stand, and scrolls on by most of a screen. False at its end.
  async function gatherRows() {
    const { find, scroller, rows } = state.virtual;
    const inert = document.implementation.createHTMLDocument();
    const seen = new Map();
    for (const row of find()?.children ?? []) {
      const content = [row.textContent, ...[...row.querySelectorAll("a")].map((link) => link.href)].join(" ");
      seen.set(content, (seen.get(content) ?? 0) + 1);
      const key = `${seen.get(content)} ${content}`;
      const top = row.getBoundingClientRect().top + scroller.scrollTop;
      if (!rows.has(key) && !row.matches(UNREAD)) rows.set(key, { top, copy: flattened(row, inert) });
    }
    const before = find()?.textContent;
    if (!scroll(scroller, scroller.scrollTop + 0.8 * Math.min(scroller.clientHeight, innerHeight))) return false;
    for (let waits = 0; waits < 12 && find()?.textContent === before; waits++) {
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    return true;
  }

  // A copy in an inert document, with open shadow roots in their hosts' place.
  function flattened(node, inert) {
    const copy = inert.importNode(node, false);
    if (node === virtualList) {
      const rows = [...state.virtual.rows.values()].sort((a, b) => a.top - b.top);
      for (const row of rows) copy.appendChild(row.copy);
      return copy;
    }
    const assigned = node.assignedNodes?.() ?? [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
      if (!child.matches?.(UNREAD)) copy.appendChild(flattened(child, inert));
    }
    return copy;
  }

  function html(mark) {
    const inert = document.implementation.createHTMLDocument();
    const root = flattened(document.documentElement, inert);
    root.setAttribute(mark, "");
    root.querySelector("head")?.prepend(Object.assign(inert.createElement("base"), { href: document.baseURI }));
    return `<!doctype html>${root.outerHTML}`.toWellFormed();
  }

  return { size, lengthen, showScreen, findVirtualList, gatherRows, html }[action](argument);
}
