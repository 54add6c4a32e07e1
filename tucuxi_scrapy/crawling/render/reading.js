// What the crawler asks of a rendered page. `action` names one of these functions.
([action, argument]) => {
  const UNREAD = "script:not([type='application/ld+json']), noscript, meta[charset], meta[http-equiv], base";

  function* elements(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  // The counts of elements and of characters. The first keeps changing until the markup has been read.
  function size() {
    let count = 0;
    let characters = document.body?.innerText.trim().length ?? 0;
    for (const element of elements(document)) {
      count += 1;
      characters += element.shadowRoot?.textContent.trim().length ?? 0;
    }
    return [document.readyState === "loading" ? Math.random() : count, characters];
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

  // Scrolls to the end, and presses "load more". False if there was nothing to do.
  function lengthen(pattern) {
    const says = new RegExp(`^[^\\p{L}]*(?:${pattern})[^\\p{L}]*$`, "u");
    let hasActed = false;
    let button;
    for (const element of elements(document)) {
      if (element.clientHeight > 200 && element.scrollHeight > element.clientHeight + element.scrollTop + 1) {
        const before = element.scrollTop;
        element.scrollTo({ top: element.scrollHeight, behavior: "instant" });
        hasActed ||= element.scrollTop > before;
      }
      if (loadsMore(element, says)) button = element;
    }
    button?.click();
    return hasActed || Boolean(button);
  }

  // A copy in an inert document, with open shadow roots in their hosts' place.
  function flattened(node, inert) {
    const copy = inert.importNode(node, false);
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

  return { size, lengthen, html }[action](argument);
}
