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

// A judgement moves the rows, so the second click of a double click would land on another page's button.
addEventListener("click", (event) => event.detail > 1 && event.target.closest(".verdict") && event.preventDefault());

// It also loads the list again, which then stays where it was scrolled to.
addEventListener("submit", (event) => event.target.matches(".verdict") && sessionStorage.setItem("scroll", scrollY));
if (sessionStorage.getItem("scroll")) scrollTo(0, Number(sessionStorage.getItem("scroll")));
sessionStorage.removeItem("scroll");
