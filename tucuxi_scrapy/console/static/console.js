// An element with data-live is drawn again from the server every two seconds, unless it is being used.
async function refresh() {
  const reply = await fetch(location.href).catch(() => null);
  if (reply?.ok) {
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const old of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(old.id);
      const isInUse = old.contains(document.activeElement) && old.tagName !== "FORM" || !getSelection().isCollapsed;
      if (now && !isInUse && now.innerHTML !== old.innerHTML) old.replaceChildren(...now.childNodes);
    }
  }
  setTimeout(refresh, 2000);
}
if (document.querySelector("[data-live]")) setTimeout(refresh, 1000);

// A form that takes a while says so.
addEventListener("submit", (event) => event.defaultPrevented || event.submitter?.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});
