// What every page does. It runs before the page is drawn, so that no click comes too early for it.
"use strict";
// The block keeps its names from the other scripts.
{
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  // One action to a press. The second click of a double click may land on the next page, on another button.
  addEventListener("click", (event) => event.detail > 1 && event.target.closest("a, button") && event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
    if (event.key === "Escape") stopWaiting(); // as the browser does
  });
  addEventListener("submit", (event) => {
    if (event.submitter?.hasAttribute("aria-busy")) event.preventDefault();
    if (event.defaultPrevented) return;
    event.submitter?.setAttribute("aria-busy", "true");
    keepPlace(document.activeElement, scrollY);
  });
  addEventListener("pageshow", stopWaiting);

  function stopWaiting() {
    for (const button of all("[aria-busy]")) button.removeAttribute("aria-busy");
  }

  // A control is found again, once it has been drawn anew, by what it is and by what its form is about.
  function describe(control) {
    const { form } = control;
    const hidden = form ? all("[type=hidden]", form).map((field) => field.value) : [];
    const what = [control.tagName, control.name, control.getAttribute("href"), control.matches("button") && control.value];
    return { what: control.id || what.join(), form: form ? form.getAttribute("id") ?? hidden.join() : null };
  }

  // A button may have given way to another, as Pause does to Resume.
  function focusAgain({ what, form }, within = document) {
    const near = all("a, button, input, select, textarea, summary", within).filter(
      (control) => describe(control).form === form && !control.disabled && control.checkVisibility(),
    );
    const same = near.find((control) => describe(control).what === what);
    (same ?? (form ? near.find((control) => control.matches("button")) : null))?.focus({ preventScroll: true });
  }

  function keepPlace(control, top) {
    sessionStorage.setItem("place", JSON.stringify({ path: location.pathname, top, focus: describe(control) }));
  }

  // A link that sorts or pages keeps the place too. The next or previous rows are read from their top.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-keeps-place]");
    if (link) keepPlace(link, scrollY + (link.rel ? Math.min(link.closest("section").getBoundingClientRect().top, 0) : 0));
  });

  // A form that leads back to its own page leaves the user where they were, unless the page names a better place.
  function returnToPlace() {
    if (document.querySelector("meta[http-equiv=refresh]")) return; // the page is still to come
    const place = JSON.parse(sessionStorage.getItem("place"));
    sessionStorage.removeItem("place");
    if (place?.path !== location.pathname || location.hash) return;
    scrollTo(0, place.top);
    if (!document.querySelector("[autofocus]")) focusAgain(place.focus);
    if (document.activeElement.type === "search") document.activeElement.selectionStart = document.activeElement.value.length;
  }

  // What is typed is kept in the history's entry. That also makes the entry a GET, so Back and Reload send no form again.
  const typedFields = () => all("form[method=post] :is(input:not([type=hidden]), select, textarea)");
  const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");
  const keyOf = (field) => [describe(field).form, field.name, isTicked(field) && field.value].join();

  function keepTyped() {
    const typed = typedFields().map((field) => [keyOf(field), isTicked(field) ? field.checked : field.value]);
    history.replaceState({ typed: Object.fromEntries(typed) }, "", location.href);
  }

  function restoreTyped() {
    for (const field of typedFields()) {
      const typed = history.state?.typed?.[keyOf(field)];
      if (typed !== undefined) field[isTicked(field) ? "checked" : "value"] = typed;
    }
  }
  addEventListener("input", (event) => event.target.form?.matches("[method=post]") && keepTyped());

  // An element with data-live is drawn again from the server every two seconds. If it cannot be, the page says so.
  let drawnAt = new Date();

  async function update() {
    const hindrance = await drawLiveParts().catch(
      () => "The console does not answer. If it was started again, open the new address that it printed.",
    );
    if (!hindrance) drawnAt = new Date();
    const notice = document.getElementById("not-live");
    const text = hindrance ? `This page is as it was at ${drawnAt.toLocaleTimeString()}. ${hindrance}` : "";
    if (notice.textContent !== text) notice.textContent = text;
    setTimeout(update, 2000);
  }

  async function drawLiveParts() {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) return fresh.querySelector("[role=alert]").textContent; // only this console's pages have one
    let hindrance;
    for (const old of all("[data-live]")) {
      const now = fresh.getElementById(old.id);
      if (!now || now.innerHTML === old.innerHTML || old.querySelector("[aria-busy]")) continue;
      const selection = getSelection();
      if (!selection.isCollapsed && selection.containsNode(old, true)) {
        hindrance = "It waits while text is selected; click elsewhere to let it go on.";
      } else {
        const focus = old.contains(document.activeElement) && describe(document.activeElement);
        old.replaceChildren(...now.childNodes);
        if (focus) focusAgain(focus, old);
      }
    }
    return hindrance;
  }

  addEventListener("DOMContentLoaded", () => {
    if ("posted" in document.body.dataset) keepTyped();
    else restoreTyped();
    returnToPlace();
    if (document.querySelector("[data-live]")) setTimeout(update, 1000);
  });
}
